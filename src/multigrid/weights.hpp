// The numbers that steer a cycle. They change its speed, and never the answer.
#pragma once

#include <string_view>
#include <vector>

namespace multirung {

struct LevelWeights {
  /// The relaxation of each sweep before and after the coarse correction. On a grid a sweep is of one colour, red
  /// first; on a graph it is of all colours in turn.
  std::vector<float> before;
  std::vector<float> after;
  /// Multiplies the coarse correction.
  float correction = 1;
  /// Whether a grid's sweeps after the correction start with black, which makes the cycle symmetric.
  bool mirrored = false;
};

struct CycleWeights {
  /// Throws std::invalid_argument for a model that does not exist.
  static CycleWeights named(std::string_view model);

  LevelWeights finest;
  LevelWeights grid;
  /// For a grid, the finest too, that is coarsened along one axis only.
  LevelWeights line;
  LevelWeights graph;
};

}  // namespace multirung
