// multirung federate predict, and evaluate
#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/command.hpp"
#include "io/bytes.hpp"
#include "io/csv.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "io/site_file.hpp"

namespace multirung::cli {
namespace {

class LinearModelCommand : public Command {
 public:
  std::vector<Option> options() override {
    return {{"model", "FILE", "A model that fit, or Python, has written", &model_path},
            {"data", "FILE", "Samples in LIBSVM or CSV", &data_path},
            {"--label-column", "NAME", "first, last or a heading (default: as in fitting)", &label_column_}};
  }

 protected:
  [[nodiscard]] federated::LinearModel read_model(Console& console) const {
    auto model = io::within(model_path, [&] { return federated::LinearModel::parse(io::map_file(model_path).text()); });
    if (!model.converged) console.complain(fmt::format("warning: {} is from a fit that did not converge", model_path));
    return model;
  }

  [[nodiscard]] federated::Site read_samples(const federated::LinearModel& model,
                                             io::SiteOptions::Labels labels) const {
    return io::read_site(data_path, {labels, label_column_.value_or(""), &model});
  }

  std::string model_path;
  std::string data_path;

 private:
  std::optional<std::string> label_column_;
};

class FederateEvaluate : public LinearModelCommand {
 public:
  [[nodiscard]] std::string name() const override { return "evaluate"; }
  [[nodiscard]] std::string summary() const override { return "Score a model on labelled samples"; }

  void run(Context& context) override {
    using enum io::SiteOptions::Labels;
    const federated::LinearModel model = read_model(context.console);
    const federated::Site samples = read_samples(model, model.classes.empty() ? values : classes);
    const auto [mean_loss, objective, score] = io::within(data_path, [&] { return model.evaluate(samples); });
    const std::string measure = model.classes.empty() ? "r2" : "accuracy";
    context.console.json() = {
        {"samples", samples.size()}, {measure, score}, {"mean_loss", mean_loss}, {"objective", objective}};
    context.console.say(fmt::format("{} samples: {} {:.6g}, mean loss {:.10g}, objective {:.10g}", samples.size(),
                                    measure, score, mean_loss, objective));
  }
};

class FederatePredict : public LinearModelCommand {
 public:
  [[nodiscard]] std::string name() const override { return "predict"; }
  [[nodiscard]] std::string summary() const override { return "Give the class or the value of each sample"; }

  std::vector<Option> options() override {
    return LinearModelCommand::options() +
           std::vector<Option>{{"-o,--output", "FILE", "For the predictions, one on each line", &output_},
                               {"--probabilities", "FILE", "A .npy file for those of every class", &probabilities_}};
  }

  void run(Context& context) override {
    Console& console = context.console;
    const federated::LinearModel model = read_model(console);
    check_outputs(model);
    const federated::Site samples = read_samples(model, io::SiteOptions::Labels::ignored);
    const std::vector<double> scores = io::within(data_path, [&] { return model.scores(samples); });
    Json outputs = Json::array();
    if (probabilities_) {
      const std::vector<double> values = model.probabilities(scores);
      io::write_npy(*probabilities_, Field(values.data(), {samples.size(), std::ssize(model.classes)}));
      outputs.push_back(*probabilities_);
    }
    Json predictions = Json::array();
    std::string lines;
    for (const double prediction : model.predict(scores)) {
      if (model.classes.empty()) {
        predictions.push_back(prediction);
        lines += fmt::format("{}\n", prediction);
      } else {
        const std::string& label = model.classes[static_cast<Index>(prediction)];
        predictions.push_back(label);
        lines += (output_ ? as_cell(label) : label) + '\n';
      }
    }
    if (output_) {
      io::write_file(*output_, {lines});
      outputs.push_back(*output_);
    }
    console.json() = {
        {"samples", samples.size()}, {"classes", model.classes}, {"predictions", predictions}, {"outputs", outputs}};
    console.say(output_ ? fmt::format("wrote {} predictions to {}", samples.size(), *output_) : lines);
  }

 private:
  void check_outputs(const federated::LinearModel& model) const {
    const std::vector<std::filesystem::path> inputs{model_path, data_path};
    if (probabilities_ && io::extension_of(*probabilities_) != ".npy") {
      io::refuse("--probabilities is {}; its name must end in .npy", *probabilities_);
    }
    if (output_ && io::extension_of(*output_) == ".npy")
      io::refuse("--output is text; for an array see --probabilities");
    if (probabilities_) io::check_writable(*probabilities_, inputs);
    const auto is_prediction = [&](const auto& letters) {
      const std::string_view line(letters);
      return line.find_first_of(",;\t ") == std::string_view::npos ||
             std::ranges::contains(model.classes, line, as_cell);
    };
    const auto is_list = [&](std::string_view text) {
      return std::ranges::all_of(std::views::split(text, '\n'), is_prediction);
    };
    if (output_) io::check_replaceable(*output_, inputs, "a list of predictions", is_list);
  }

  /// A spreadsheet would take "=A1" for a formula, and "a, b" for two cells.
  static std::string as_cell(const std::string& label) {
    if (io::parse_decimal(label) && !label.contains(',')) return label;
    const bool may_be_formula = label.find_first_of("=+-@\t\r") == 0;
    if (!may_be_formula && label.find_first_of(",;\"\t\r\n") == std::string::npos) return label;
    std::string quoted = may_be_formula ? "\"'" : "\"";
    for (const char letter : label) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
  }

  std::optional<std::string> output_;
  std::optional<std::string> probabilities_;
};

}  // namespace

std::unique_ptr<Command> federate_predict_command() { return std::make_unique<FederatePredict>(); }

std::unique_ptr<Command> federate_evaluate_command() { return std::make_unique<FederateEvaluate>(); }

}  // namespace multirung::cli
