// The levels under a grid, and the cycle through them.
#pragma once

#include <memory>
#include <vector>

#include "grid/finest.hpp"
#include "grid/medium.hpp"
#include "iterate/profile.hpp"
#include "iterate/system.hpp"
#include "multigrid/level.hpp"
#include "multigrid/weights.hpp"

namespace multirung {

class GridLevel;

/// Levels are grids for as long as whole blocks make good unknowns, and graphs from there on.
struct Hierarchy {
  /// Called before each part of the set-up, with its level.
  using Timer = FunctionRef<Profile::Scope(int)>;

  /// Unless it `needs_grid`, the finest level of a mostly void medium is a graph.
  static Hierarchy build(const Medium& medium, bool needs_grid, const Team& team, Timer time);

  std::vector<std::unique_ptr<Level>> levels;
  Finest* finest = nullptr;
  GridLevel* finest_grid = nullptr;
};

class Cycle final : public Correction {
 public:
  Cycle(const Hierarchy& hierarchy, const CycleWeights& weights, Profile& profile)
      : levels_(hierarchy.levels), weights_(weights), profile_(profile) {}

  void apply() override { solve_on(0); }

 private:
  void solve_on(int depth);

  const std::vector<std::unique_ptr<Level>>& levels_;
  const CycleWeights& weights_;
  Profile& profile_;
};

}  // namespace multirung
