#include <algorithm>
#include <stdexcept>
#include <utility>

#include "learn/training.hpp"
#include "methods/require.hpp"

namespace multirung {
namespace {

void check(std::span<const Example> examples, const TrainOptions& options) {
  const bool is_network = Architecture::named(options.kind).is_network();
  require(options.recipe == "rate" || options.recipe == "paper",
          "recipe is '" + options.recipe + "'; use rate or paper");
  require(is_network || (options.recipe == "rate" && !options.theta && !options.axes),
          "the paper's recipe, theta and axes are for a network; give a kind such as conv2 or unet3");
  require(!options.start || options.start->kind() == options.kind,
          "kind is " + options.kind + ", but the model to start from is of another kind");
  require(examples.empty() || (options.families.empty() && !options.size && !options.axes),
          "families, size and axes are for the built-in problems; leave them out, or give no problems of your own");
  const int axes = options.axes.value_or(2);
  require(axes == 2 || axes == 3, "axes is " + std::to_string(axes) + "; use 2 or 3");
  const int size = options.size.value_or(17);
  require(size >= 17, "size is " + std::to_string(size) + "; it must be at least 17");
  require(options.steps.value_or(0) >= 0, "steps must be at least 0");
  const double theta = options.theta.value_or(1);
  require(theta > 0 && theta <= 1, "theta is " + format_number(theta) + "; it must be above 0 and at most 1");
}

/// The command that repeats the training.
std::string record_of(std::span<const Example> examples, const TrainOptions& options) {
  std::string text = "multirung train";
  for (const Example& example : examples.first(std::min<std::size_t>(examples.size(), 8))) {
    text += " <a problem of shape " + to_string(grid_shape(example.problem, example.sources)) + ">";
  }
  if (examples.size() > 8) text += " <" + std::to_string(examples.size() - 8) + " more>";
  text += " --kind " + options.kind + " --recipe " + options.recipe;
  if (options.start) text += " --start <the model before this line>";
  for (const std::string& family : options.families) text += " --family " + family;
  if (options.axes) text += " --axes " + std::to_string(*options.axes);
  if (options.size) text += " --size " + std::to_string(*options.size);
  if (options.theta) text += " --theta " + format_number(*options.theta);
  if (options.steps) text += " --steps " + std::to_string(*options.steps);
  return text + " --seed " + std::to_string(options.seed);
}

std::optional<Model> shipped_model_for(std::span<const Example> examples, const std::string& kind) {
  const bool has_3d = std::ranges::any_of(
      examples, [](const Example& example) { return grid_shape(example.problem, example.sources).rank() == 3; });
  const std::string name = kind + (has_3d && kind != "cycle" ? "-3d" : "");
  const std::vector<std::string> names = Model::names();
  return std::ranges::contains(names, name) ? std::optional(Model(name)) : std::nullopt;
}

}  // namespace

void Keeper::begin(int steps, double start_rate) {
  planned_ = steps;
  result_.rate = result_.start_rate = std::isnan(start_rate) ? std::numeric_limits<double>::infinity() : start_rate;
  report(true);
}

bool Keeper::is_time_to_judge() const {
  const int interval = std::clamp(planned_ / 20, 10, 100);
  return (planned_ - result_.steps - 1) % interval == 0;
}

void Keeper::offer(ModelWeights weights, double rate) {
  const auto is_storable = [](float weight) { return std::abs(weight) <= ModelWeights::greatest_weight; };
  if (!(rate < result_.rate) || !std::ranges::all_of(weights.kernels, is_storable)) return;
  weights.record.push_back(record_ + "  # the weights of step " + std::to_string(result_.steps + 1) + " of " +
                           std::to_string(planned_));
  result_.model = Model(std::move(weights));
  result_.rate = rate;
  improved_ = true;
}

void Keeper::step() {
  ++result_.steps;
  report(std::exchange(improved_, false));
}

void Keeper::report(bool improved) const {
  if (options_.monitor) options_.monitor({result_.steps, planned_, result_.model, improved, result_.rate});
}

Training Keeper::finish() {
  result_.seconds = stopwatch_.seconds();
  return result_;
}

Training train(std::span<const Example> examples, const TrainOptions& options) {
  TrainOptions filled = options;
  if (filled.kind.empty()) filled.kind = options.start ? options.start->kind() : "cycle";
  check(examples, filled);
  if (!filled.start && !examples.empty() && filled.recipe == "rate")
    filled.start = shipped_model_for(examples, filled.kind);
  const std::string record = record_of(examples, filled);
  return filled.kind == "cycle" ? train_cycle(examples, filled, record) : train_network(examples, filled, record);
}

}  // namespace multirung
