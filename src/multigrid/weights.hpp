// The numbers that steer a cycle. They change its speed, and never the answer.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace multirung {

struct LevelWeights {
  static constexpr int most_sweeps = 8;

  /// The relaxation of each sweep before and after the coarse correction. On a grid a sweep is of one colour, red
  /// first; on a graph it is of all colours in turn.
  std::vector<float> before;
  std::vector<float> after;
  /// Multiplies the coarse correction.
  float correction = 1;
  /// Whether the sweeps after the correction take the colours in reverse, so that a grid's start with black.
  bool mirrored = false;
  /// Whether a coarse graph takes steps of a fixed length, and not those of least energy.
  bool is_linear = false;

  bool operator==(const LevelWeights&) const = default;
};

/// Levels that have one role share their weights. A grid's role goes by its depth and by how many of its axes are
/// coarsened. If that is only one, the grid is a line, or else it has flat cells.
enum class Role { finest_2d, second_2d, deep_2d, finest_3d, second_3d, deep_3d, flat_cells, above_graph, graph, line };

constexpr std::array<std::string_view, 10> role_names{"finest-2d", "second-2d", "deep-2d",    "finest-3d",
                                                      "second-3d", "deep-3d",   "flat-cells", "above-graph",
                                                      "graph",     "line"};

struct CycleWeights : std::array<LevelWeights, role_names.size()> {
  /// The textbook's V(2, 2).
  static const CycleWeights& classical();
  /// A cycle that is linear and symmetric, and positive definite if A is, as others' conjugate gradients need.
  static const CycleWeights& symmetric();

  [[nodiscard]] const LevelWeights& of(Role role) const { return (*this)[static_cast<int>(role)]; }
};

}  // namespace multirung
