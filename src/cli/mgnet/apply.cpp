// multirung mgnet evaluate, and predict
#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/mgnet/common.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "mgnet/input.hpp"

namespace multirung::cli {
namespace {

/// A model, and samples in its shape.
struct Application {
  Application(const std::string& model_path, const io::Paths& paths, bool wants_labels, const DataOptions& options,
              const Context& context)
      : device(options.prepare_device(context)),
        model(mgnet::read_model(model_path)),
        data(options.read(paths,
                          {.split = io::Split::test,
                           .wants_labels = wants_labels,
                           .shape = model.shape,
                           .known_label_column = model.label_column,
                           .known_classes = model.classes},
                          context)) {}

  mgnet::Predictions predict(Console& console) const {
    console.json() = {{"samples", data.size()}, {"device", device}, {"classes", model.classes}};
    warn(mgnet::warning_about_scale(model, data), console);
    return mgnet::predict(model, data, device,
                          [&](Index done) { console.progress(fmt::format("sample {} of {}", done, data.size())); });
  }

  std::string device;
  mgnet::Model model;
  io::Dataset data;
};

class Evaluate : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "evaluate"; }
  [[nodiscard]] std::string summary() const override { return "Score a model on labelled samples"; }

  std::vector<Option> options() override {
    return std::vector<Option>{{"model", "FILE", "A model, or a checkpoint", &model_},
                               {"data", "PATH", "Samples with labels, in any form that train takes", &data_}} +
           data_options_.options(true);
  }

  void run(Context& context) override {
    Console& console = context.console;
    const Application job(model_, {data_}, true, data_options_, context);
    const auto labels = io::within(data_, [&] { return class_indices(job.model, job.data.labels); });
    console.say(describe(job.data));
    const mgnet::Scores scores = score(job.predict(console), labels);
    report(scores, job.model.classes, console, console.json());
  }

 private:
  std::string model_;
  std::string data_;
  DataOptions data_options_;
};

class Predict : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "predict"; }
  [[nodiscard]] std::string summary() const override { return "Give the class of each sample"; }

  std::vector<Option> options() override {
    return std::vector<Option>{{"model", "FILE", "A model, or a checkpoint", &model_},
                               {"data", "PATH", "Pictures or folders of them, or one array or table", &data_},
                               {"-o,--output", "FILE", "A .npy file for the probability of every class", &output_}} +
           data_options_.options(false);
  }

  void run(Context& context) override {
    Console& console = context.console;
    if (data_.empty()) io::refuse("name the samples, after the model");
    io::Paths inputs(data_.begin(), data_.end());
    if (output_ && io::extension_of(*output_) != ".npy")
      io::refuse("--output is {}; its name must end in .npy", *output_);
    const Application job(model_, inputs, false, data_options_, context);
    inputs.emplace_back(model_);
    if (output_) io::check_writable(*output_, inputs);

    const mgnet::Predictions predictions = job.predict(console);
    Json& rows = console.json()["predictions"] = Json::array();
    std::string text;
    for (Index sample = 0; sample < predictions.samples(); ++sample) {
      const Index label = predictions.likeliest(sample);
      const double probability = std::exp(predictions.logarithm(sample, label));
      const std::string& name = job.model.classes[label];
      const bool has_file = !job.data.names.empty();
      rows.push_back({{"sample", has_file ? Json(job.data.names[sample]) : Json(sample)},
                      {"class", name},
                      {"probability", probability}});
      text += fmt::format("{}\t{}\t{:.4f}\n", has_file ? job.data.names[sample] : std::to_string(sample), name,
                          probability);
    }
    if (output_) write_probabilities(*output_, predictions);
    console.json()["outputs"] = output_ ? Json::array({*output_}) : Json::array();
    console.say(text);
  }

 private:
  static void write_probabilities(const std::string& path, const mgnet::Predictions& predictions) {
    std::vector<double> values;
    for (Index sample = 0; sample < predictions.samples(); ++sample) {
      for (Index label = 0; label < predictions.classes(); ++label) {
        values.push_back(std::exp(predictions.logarithm(sample, label)));
      }
    }
    io::write_npy(path, Field(values.data(), {predictions.samples(), predictions.classes()}));
  }

  std::string model_;
  std::vector<std::string> data_;
  std::optional<std::string> output_;
  DataOptions data_options_;
};

}  // namespace

std::unique_ptr<Command> mgnet_evaluate_command() { return std::make_unique<Evaluate>(); }

std::unique_ptr<Command> mgnet_predict_command() { return std::make_unique<Predict>(); }

}  // namespace multirung::cli
