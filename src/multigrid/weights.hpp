// The numbers that steer a cycle. They change its speed, and never the answer.
#pragma once

#include <string_view>
#include <vector>

namespace multirung {

struct LevelWeights {
  /// The relaxation of each sweep before and after the coarse correction. On a grid a sweep is of one colour, red
  /// first; on a graph it is of all colours, forwards before and backwards after.
  std::vector<float> before;
  std::vector<float> after;
  /// Multiplies the coarse correction.
  float correction = 1;
};

struct CycleWeights {
  /// Throws std::invalid_argument for a model that does not exist.
  static CycleWeights named(std::string_view model);

  LevelWeights finest;
  LevelWeights grid;
  LevelWeights graph;
};

}  // namespace multirung
