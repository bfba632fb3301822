#include "multigrid/plain_cycles.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "multigrid/grid_level.hpp"

namespace multirung {

bool PlainCycles::suit(const Medium& medium, const Hierarchy& hierarchy) {
  const Role role = hierarchy.levels.front()->role;
  return (role == Role::finest_2d || role == Role::finest_3d) && hierarchy.finest_grid->has_grid_below() &&
         !medium.waves && medium.contrast <= 10;
}

PlainCycles::PlainCycles(const Hierarchy& hierarchy, const CycleWeights& weights, System& system, Profile& profile)
    : hierarchy_(hierarchy),
      weights_(weights.of(hierarchy.levels.front()->role)),
      finest_(*hierarchy.finest_grid),
      cycle_(hierarchy, weights, profile),
      system_(system),
      profile_(profile) {}

Step PlainCycles::step() {
  const Ranks::Steady steady(hierarchy_.ranks);
  const double unit = system_.unit();
  if (unit_below_ == 0) {
    const auto timer = profile_.time(0, "smooth, restrict");
    finest_.begin_turns(weights_, unit_below_ = unit);
  }
  cycle_.solve_below(0);
  const auto timer = profile_.time(0, "correct, smooth, restrict");
  return finest_.turn(weights_, std::exchange(unit_below_, unit), unit);
}

Report PlainCycles::run(TrueNorms& norms, const Goal& goal, int max_iterations, const Monitor& monitor, Report report) {
  constexpr double float_noise = 2e-7;  // The residual that rounding leaves, over the norms of z and r.
  StoppingRule rule(goal, norms);
  report.reason = Reason::stalled;
  Step last{.norm = infinite<double>, .residual = infinite<double>};
  double noise = float_noise * norms.residual;
  const double wanted = goal.residual * goal.right_side_norm;
  for (bool goes_on = norms.residual > wanted; goes_on && report.iterations < max_iterations;) {
    if (monitor) monitor({report.iterations, rule.relative_residual()});
    Step taken = step();
    if (!(taken.norm < last.norm && std::isfinite(taken.residual))) {
      finest_.forget_turns();
      report.history.back() = norms.residual / goal.right_side_norm;
      break;
    }
    noise += float_noise * taken.norm;
    goes_on = taken.norm <= slowest_rate * last.norm && taken.residual <= slowest_rate * last.residual + noise;
    last = taken;
    taken.norm += rule.residual();  // About what the smoother changes, since A is scaled to 1.
    rule.record_step(taken);
    const bool would_drown = taken.residual <= 30 * noise && noise > wanted / 5;
    if (++report.iterations == max_iterations || !goes_on || would_drown || rule.looks_done()) {
      rule.record_true_norms(norms = system_.recompute_residual(taken.residual));
      noise = float_noise * norms.residual;
    }
    report.history.push_back(rule.relative_residual());
    if (!rule.success()) continue;
    report.reason = *rule.success();
    report.residual = rule.relative_residual();
    report.error_estimate = rule.relative_error();
    break;
  }
  return report;
}

}  // namespace multirung
