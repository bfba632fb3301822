#include "multigrid/weights.hpp"

#include <stdexcept>
#include <string>

namespace multirung {

CycleWeights CycleWeights::named(std::string_view model) {
  if (!model.empty() && model != "classical") {
    throw std::invalid_argument("model is '" + std::string(model) + "'; use \"classical\", or leave it out");
  }
  // A red-black smoother gains from slight over-relaxation, most of all in three dimensions.
  const std::vector<float> two_sweeps(4, 1.15F);
  // Starting with red on the way up saves about half an iteration, but not on a line, where it costs several.
  const LevelWeights grid{two_sweeps, two_sweeps};
  const LevelWeights line{two_sweeps, two_sweeps, 1, true};
  return {.finest = grid, .grid = grid, .line = line, .graph = {{1}, {1}}};
}

}  // namespace multirung
