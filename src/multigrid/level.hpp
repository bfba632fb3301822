// A level, as a cycle sees it.
#pragma once

#include <multirung/solver.hpp>

#include "multigrid/weights.hpp"

namespace multirung {

class Level {
 public:
  virtual ~Level() = default;

  /// Takes f from the level above.
  virtual void enter() {}
  /// Smooths from u = 0, and leaves the residual for the level below.
  virtual void descend(const LevelWeights& weights) = 0;
  /// Adds the correction that the level below left, and smooths.
  virtual void ascend(const LevelWeights& weights) = 0;
  /// Takes u as a step towards the level above's correction. After the last, leaves the correction there.
  virtual void take_step(const LevelWeights& /*weights*/, int /*repeat*/) {}

  /// How many cycles on this level make one correction of the level above.
  [[nodiscard]] virtual int repeats() const { return 1; }
  /// The shape is in the library's order of axes.
  [[nodiscard]] virtual LevelInfo info() const = 0;

  Role role = Role::graph;
  /// Whether A is definite, so that a step can be chosen by its energy.
  bool has_energy = true;
};

}  // namespace multirung
