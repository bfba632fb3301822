// The levels under a grid, and the cycle through them.
#pragma once

#include <memory>
#include <multirung/solver.hpp>
#include <vector>

#include "grid/medium.hpp"
#include "iterate/profile.hpp"
#include "iterate/system.hpp"
#include "multigrid/levels.hpp"

namespace multirung {

/// Levels are grids for as long as whole blocks make good unknowns, and graphs from there on.
class Hierarchy {
 public:
  /// Calls `poll` between levels.
  Hierarchy(const Medium& medium, const CycleWeights& weights, const Team& team, Profile& profile,
            FunctionRef<void()> poll);

  [[nodiscard]] GridLevel& finest() const { return static_cast<GridLevel&>(*levels_.front()); }
  [[nodiscard]] const std::vector<std::unique_ptr<Level>>& levels() const { return levels_; }

 private:
  template <class Kind, class... Arguments>
  Kind& add(Arguments&&... arguments);

  std::vector<std::unique_ptr<Level>> levels_;
};

class Cycle final : public Correction {
 public:
  Cycle(const Hierarchy& hierarchy, Profile& profile) : levels_(hierarchy.levels()), profile_(profile) {}

  void apply() override { solve_on(0); }

 private:
  void solve_on(int depth);

  const std::vector<std::unique_ptr<Level>>& levels_;
  Profile& profile_;
};

}  // namespace multirung
