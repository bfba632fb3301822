#include "mgnet/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/refuse.hpp"
#include "learn/random.hpp"

namespace multirung::mgnet {
namespace {

/// The weights take stream 0 of the seed.
constexpr Index partition_stream = 1;
constexpr Index first_epoch_stream = 2;

template <class T>
void shuffle(std::vector<T>& items, Random& random) {
  for (Index last = std::ssize(items) - 1; last > 0; --last) std::swap(items[last], items[random.whole(0, last + 1)]);
}

Recipe fast_recipe(Index samples, const io::Extents& shape) {
  constexpr Index fewest_steps = 200;
  constexpr double enough_to_validate = 5000;
  const auto count = static_cast<double>(samples);
  const Index batch = samples < 10'000 ? 32 : 64;
  const Index epochs = std::clamp<Index>(std::lround(2400 / std::sqrt(count)), 10, 30);
  return {.epochs = std::max(epochs, fewest_steps / std::max<Index>(1, samples / batch)),
          .batch = batch,
          .rate = 0.1 * static_cast<double>(batch) / 64,
          .nesterov = true,
          .shift = *std::min_element(shape.begin() + 1, shape.end()) / 16,
          .validation = std::min(0.1, enough_to_validate / count)};
}

}  // namespace

Recipe named_recipe(std::string_view name, Index samples, const io::Extents& shape) {
  if (name == "fast") return fast_recipe(samples, shape);
  if (name != "published") io::refuse("there is no recipe '{}'; choose fast or published", name);
  const bool is_image = shape.size() == 3;
  return {.epochs = 300,
          .batch = 128,
          .rate = 0.1,
          .drop_every = 50,
          .shift = 4,
          .pads_with_zeros = true,
          .flips = is_image};
}

void check(const Recipe& recipe, const io::Extents& shape) {
  const auto check_range = [](std::string_view name, auto value, auto least, auto most) {
    if (!(value >= least && value <= most)) io::refuse("{} is {}; use {} to {}", name, value, least, most);
  };
  constexpr Index million = 1'000'000;
  check_range("epochs", recipe.epochs, 1, million);
  check_range("batch", recipe.batch, 2, million);
  check_range("rate", recipe.rate, 1e-12, 1e12);
  check_range("drop-every", recipe.drop_every, 0, million);
  check_range("weight-decay", recipe.weight_decay, 0, 1);
  check_range("shift", recipe.shift, 0, *std::min_element(shape.begin() + 1, shape.end()) - 1);
  check_range("validation", recipe.validation, 0, 0.9);
}

double learning_rate(const Recipe& recipe, Index step, Index steps_an_epoch) {
  if (recipe.drop_every > 0) {
    const Index drops = step / steps_an_epoch / recipe.drop_every;
    return recipe.rate / std::pow(10, drops);
  }
  constexpr double rise = 0.15;
  const double done = (static_cast<double>(step) + 0.5) / static_cast<double>(recipe.epochs * steps_an_epoch);
  return recipe.rate * std::min(done / rise, (1 - done) / (1 - rise));
}

Partition hold_out(std::span<const Index> labels, const Recipe& recipe) {
  std::map<Index, std::vector<Index>> of_class;
  for (Index sample = 0; sample < std::ssize(labels); ++sample) of_class[labels[sample]].push_back(sample);
  Random random(recipe.seed, partition_stream);
  Partition parts;
  for (auto& [label, samples] : of_class) {
    shuffle(samples, random);
    const auto held = static_cast<Index>(recipe.validation * static_cast<double>(samples.size()) + 1e-6);
    parts.validation.insert(parts.validation.end(), samples.begin(), samples.begin() + held);
    parts.training.insert(parts.training.end(), samples.begin() + held, samples.end());
  }
  return parts;
}

std::vector<Draw> draw_epoch(std::span<const Index> samples, const Recipe& recipe, Index epoch) {
  Random random(recipe.seed, first_epoch_stream + epoch);
  const Index shifts = 2 * recipe.shift + 1;
  std::vector<Draw> draws;
  for (const Index sample : samples) {
    draws.push_back({sample, random.whole(0, shifts), random.whole(0, recipe.flips ? 2 * shifts : shifts)});
  }
  shuffle(draws, random);
  return draws;
}

}  // namespace multirung::mgnet
