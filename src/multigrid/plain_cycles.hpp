// Cycles with no conjugate gradients round them.
//
// Where a cycle gains over a digit by itself, a Krylov method saves one cycle in six, and adds half to the cost of
// each. So z gathers the corrections of several cycles against one r, and the way up of each shares a pass with the way
// down of the next. That pass is all that the finest level costs.
#pragma once

#include "iterate/stopping.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {

class PlainCycles {
 public:
  /// Past this, conjugate gradients are faster.
  static constexpr double slowest_rate = 0.2;

  /// Whether they are likely to be fast, and a residual hides no error from them.
  static bool suit(const Medium& medium, const Hierarchy& hierarchy);

  /// The system is the finest level's, and its r must be a true residual.
  PlainCycles(const Hierarchy& hierarchy, const CycleWeights& weights, System& system, Profile& profile);

  /// One cycle. u lacks the steps until the system's residual is recomputed. Their norms are estimates, with no energy.
  Step step();

  /// As `conjugate_gradient`, but it also ends, unsuccessfully, as soon as that would be faster. It leaves in `norms`
  /// those of the system's new state, whose r is a true residual.
  Report run(TrueNorms& norms, const Goal& goal, int max_iterations, const Monitor& monitor, Report report);

 private:
  const Hierarchy& hierarchy_;
  const LevelWeights& weights_;
  GridLevel& finest_;
  Cycle cycle_;
  System& system_;
  Profile& profile_;
  double unit_below_ = 0;  ///< Of the residual that waits on the second level. It is 0 if there is none.
};

}  // namespace multirung
