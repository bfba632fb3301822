// multirung mgnet train
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "cli/mgnet/choices.hpp"
#include "cli/mgnet/common.hpp"
#include "cli/program.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "mgnet/input.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

/// Shows the progress, and saves the run at intervals and when a signal asks it to stop.
class Supervisor : public mgnet::Observer {
 public:
  Supervisor(Console& console, fs::path checkpoint, double interval, Index first_step)
      : console_(console), checkpoint_(std::move(checkpoint)), interval_(interval), first_step_(first_step) {}

  bool wants_checkpoint(Index step, Index steps) override {
    const double pace = seconds_since(start_) / static_cast<double>(std::max<Index>(1, step - first_step_));
    const auto left = std::lround(pace * static_cast<double>(steps - step));
    console_.progress(fmt::format("step {} of {}, {}:{:02} left", step, steps, left / 60, left % 60));
    return HeldSignals::has_one() || seconds_since(saved_) >= interval_;
  }

  void save(const mgnet::Model& checkpoint) override {
    write_model(checkpoint_, checkpoint);
    saved_ = Clock::now();
    if (!HeldSignals::has_one()) return;
    console_.complain(
        fmt::format("stopped after step {}; add --resume to go on from {}", checkpoint.steps, checkpoint_.string()));
    HeldSignals::deliver();
  }

  void end_epoch(const mgnet::Model& model) override {
    const auto& [loss, accuracy] = model.history.back();
    console_.say(fmt::format("epoch {} of {}: loss {:.4f}{}", model.history.size(), model.recipe.epochs, loss,
                             std::isnan(accuracy) ? "" : fmt::format(", validation accuracy {:.4f}", accuracy)));
  }

 private:
  Console& console_;
  fs::path checkpoint_;
  double interval_;
  Index first_step_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point saved_ = start_;
  HeldSignals held_;
};

std::string warning_about_learning(const mgnet::Training& training) {
  if (!training.validation) return {};
  double all = 0;
  double commonest = 0;
  for (const std::vector<Index>& row : training.validation->confusion) {
    const double members = std::accumulate(row.begin(), row.end(), 0.0);
    all += members;
    commonest = std::max(commonest, members);
  }
  if (commonest == all || training.validation->accuracy > commonest / all) return {};
  return "on the samples held out, the model is no better than naming the commonest class; check the labels";
}

/// A mean over the classes would flatter the model if it left the rarest out.
void report_validation(mgnet::Scores scores, const io::Strings& classes, Console& console) {
  io::Strings absent;
  for (std::size_t label = 0; label < classes.size(); ++label) {
    if (std::ranges::max(scores.confusion[label]) == 0) absent.push_back(classes[label]);
  }
  if (!absent.empty()) scores.balanced_accuracy = scores.auc = NAN;
  console.say("on the samples held out:");
  report(scores, classes, console, console.json()["validation"]);
  if (absent.empty()) return;
  warn(fmt::format("the class '{}'{} had too few samples to hold one out, and went untested; raise --validation",
                   absent[0], absent.size() > 1 ? fmt::format(" and {} more", absent.size() - 1) : ""),
       console);
}

void report_training(const mgnet::Training& training, Console& console) {
  Json& fields = console.json();
  fields.update({{"training_samples", training.training_samples},
                 {"steps", training.model.steps},
                 {"epoch_seconds", training.epoch_seconds},
                 {"batch_seconds", training.batch_seconds},
                 {"history", Json::array()},
                 {"validation", nullptr}});
  for (const mgnet::Epoch& epoch : training.model.history) {
    fields["history"].push_back({{"loss", epoch.loss}, {"validation_accuracy", epoch.validation_accuracy}});
  }
  if (training.validation) report_validation(*training.validation, training.model.classes, console);
  warn(warning_about_learning(training), console);
}

class TrainClassifier : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "train"; }
  [[nodiscard]] std::string summary() const override { return "Train a classifier"; }

  std::vector<Option> options() override {
    return std::vector<Option>{
               {"data", "PATH", "A folder of pictures for each class; IDX or CIFAR files; .npy, .npz or CSV", &data_},
               {"-o,--output", "FILE", "The model, in the safetensors format", &output_}} +
           data_options_.options(true) + choices_.options() +
           std::vector<Option>{
               {"--save-every", "SECONDS", "Write the checkpoint, FILE.checkpoint (default: 30)", &save_every_},
               {"--resume", "", "Go on from the checkpoint, if there is one", &resume_},
               {"--restart", "", "Start again, although an unfinished run has left a checkpoint", &restart_}};
  }

  void run(Context& context) override {
    Console& console = context.console;
    const Clock::time_point start = Clock::now();
    const double interval = save_every_.value_or(30);
    if (!(interval >= 0)) io::refuse("--save-every is {}; use 0 or more seconds", interval);
    const std::optional<mgnet::Model> checkpoint = checkpoint_to_resume();
    const std::string device = data_options_.prepare_device(context);
    check_output(checkpoint.has_value());

    const Clock::time_point reading = Clock::now();
    const io::Dataset data = data_options_.read({data_}, choices_.reading(), context);
    mgnet::Model model = choices_.untrained_model(data);
    const double read_seconds = seconds_since(reading);
    if (checkpoint) {
      io::within(about_checkpoint(), [&] { check_same_run(*checkpoint, model); });
      model = *checkpoint;
    }
    announce(model, data, device, console);
    warn(mgnet::warning_about_labels(data.labels), console);

    Supervisor supervisor(console, checkpoint_path(), interval, model.steps);
    try {
      const mgnet::Training training = train(std::move(model), data, device, supervisor);
      write_model(output_, training.model);
      fs::remove(checkpoint_path());
      report_training(training, console);
    } catch (const mgnet::Divergence& error) {
      throw Failure(Status::not_converged,
                    fmt::format("{}; lower --rate, and begin again with --restart", error.what()));
    }
    console.say(fmt::format("wrote {} after {:.1f} s", output_, seconds_since(start)));
    console.json().update({{"read_seconds", read_seconds}, {"seconds", seconds_since(start)}, {"outputs", {output_}}});
  }

 private:
  [[nodiscard]] std::string checkpoint_path() const { return output_ + ".checkpoint"; }
  [[nodiscard]] std::string about_checkpoint() const { return checkpoint_path() + " (--restart would replace it)"; }

  /// Only a model is replaced, or an empty file such as mktemp leaves.
  void check_output(bool has_checkpoint) const {
    if (output_.empty()) io::refuse("--output is empty; name the model's file");
    io::check_writable(output_, io::Paths{data_});
    io::check_writable(checkpoint_path());
    if (std::error_code absent; !fs::is_regular_file(output_, absent) || fs::is_empty(output_)) return;
    io::within(output_ + " exists, and only a model is replaced", [&] { mgnet::decode_model(io::map_file(output_)); });
    if (resume_ && !has_checkpoint) {
      io::refuse("{}: its run is finished, and left no checkpoint; leave out --resume to replace it", output_);
    }
  }

  [[nodiscard]] std::optional<mgnet::Model> checkpoint_to_resume() const {
    if (resume_ && restart_) io::refuse("give --resume or --restart, not both");
    if (std::error_code absent; restart_ || !fs::exists(checkpoint_path(), absent)) return std::nullopt;
    return io::within(about_checkpoint(), [&] {
      if (!resume_) io::refuse("an unfinished run has left it; add --resume to go on");
      return mgnet::decode_model(io::map_file(checkpoint_path()));
    });
  }

  static void announce(const mgnet::Model& model, const io::Dataset& data, const std::string& device,
                       Console& console) {
    const Index parameters = count_parameters(model.architecture, model.shape, std::ssize(model.classes));
    console.say(fmt::format("{}, in {} classes\n{}: {} parameters, on {}", describe(data), model.classes.size(),
                            to_string(model.architecture), parameters, device));
    if (model.steps > 0) console.say(fmt::format("going on after step {}", model.steps));
    console.json() = {{"samples", data.size()},   {"shape", model.shape},
                      {"classes", model.classes}, {"network", to_string(model.architecture)},
                      {"parameters", parameters}, {"device", device}};
  }

  std::string data_;
  std::string output_;
  DataOptions data_options_;
  Choices choices_;
  std::optional<double> save_every_;
  bool resume_ = false;
  bool restart_ = false;
};

}  // namespace

std::unique_ptr<Command> mgnet_train_command() { return std::make_unique<TrainClassifier>(); }

}  // namespace multirung::cli
