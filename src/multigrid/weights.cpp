#include "multigrid/weights.hpp"

namespace multirung {

const CycleWeights& CycleWeights::classical() {
  static const CycleWeights weights = [] {
    // A red-black smoother gains from slight over-relaxation.
    const std::vector<float> two_sweeps(4, 1.15F);
    // Starting with red on the way up saves about half an iteration, but not on a line, where it costs several.
    const LevelWeights grid{two_sweeps, two_sweeps};
    const LevelWeights line{two_sweeps, two_sweeps, 1, true};
    const LevelWeights graph{{1}, {1}};
    return CycleWeights{{grid, grid, grid, grid, grid, grid, line, grid, graph, line}};
  }();
  return weights;
}

}  // namespace multirung
