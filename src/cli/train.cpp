// multirung train
#include <multirung/learning.hpp>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "io/case.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

class Train : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "train"; }
  [[nodiscard]] std::string summary() const override { return "Train a model, on your problems or on built-in ones"; }

  std::vector<Option> options() override {
    return {{"problems", "FILE", "Problem files or archives (default: built-in families)", &problems_},
            {"-o,--output", "FILE", "The model file, which is rewritten at each improvement", &output_},
            {"--kind", "NAME", "cycle (default), conv1 to conv12, or unet1 to unet12", &kind_},
            {"--recipe", "NAME", "rate (default), or the paper's", &recipe_},
            {"--start", "MODEL", "The weights to begin with", &start_},
            {"--family", "NAME", "A built-in family; may be repeated (default: all that suit)", &options_.families},
            {"--axes", "N", "Of a network's built-in problems: 2 (default) or 3", &options_.axes},
            {"--size", "N", "Their cells along an axis", &options_.size},
            {"--theta", "X", "Hold a network's theta at this value", &options_.theta},
            {"--steps", "N", "Of the optimiser (default: about a minute's worth)", &options_.steps},
            {"--seed", "N", "Of the random numbers (default: 1)", &seed_}};
  }

  void run(Context& context) override {
    Console& console = context.console;
    std::vector<io::Case> cases;
    std::vector<Example> examples;
    for (const std::string& path : problems_) {
      const io::Case& loaded = cases.emplace_back(io::read_case(path));
      io::check_writable(output_, loaded.inputs);
      examples.push_back({loaded.problem, loaded.sources});
    }
    io::check_writable(output_);
    options_.kind = kind_.value_or("");
    options_.recipe = recipe_.value_or(options_.recipe);
    if (start_) options_.start = *start_;
    options_.seed = seed_.value_or(1);
    options_.threads = context.threads.value_or(0);
    options_.monitor = [&](const TrainingProgress& progress) {
      console.progress(fmt::format("step {} of {}, rate {:.4f}", progress.step, progress.steps, progress.rate));
      // The start is not written at once, so that a mistaken command does not replace an earlier model.
      if (progress.improved && progress.step > 0) io::write_file(output_, {progress.best.text()});
    };
    const Training result = train(examples, options_);
    io::write_file(output_, {result.model.text()});

    console.say(fmt::format("{} after {} steps and {:.1f} s\n  rate {:.5g}, from {:.5g}{}\nwrote {}",
                            result.model.kind(), result.steps, result.seconds, result.rate, result.start_rate,
                            result.rate < result.start_rate ? "" : ": no gain, so the start is kept", output_));
    if (result.rate >= 1) console.say("it does not converge on these problems, so a solve would fall back");
    console.json() = {{"kind", result.model.kind()}, {"theta", result.model.theta()}, {"start_rate", result.start_rate},
                      {"rate", result.rate},         {"steps", result.steps},         {"seconds", result.seconds},
                      {"outputs", {output_}}};
  }

 private:
  std::vector<std::string> problems_;
  std::string output_;
  std::optional<std::string> kind_;
  std::optional<std::string> recipe_;
  std::optional<std::string> start_;
  std::optional<int> seed_;
  TrainOptions options_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace multirung::cli
