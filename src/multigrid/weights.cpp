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

const CycleWeights& CycleWeights::symmetric() {
  static const CycleWeights weights = [] {
    // Each sweep on the way down meets its transpose on the way up.
    CycleWeights mirrored = classical();
    for (LevelWeights& level : mirrored) {
      level.after.assign(level.before.rbegin(), level.before.rend());
      level.mirrored = level.is_linear = true;
    }
    return mirrored;
  }();
  return weights;
}

}  // namespace multirung
