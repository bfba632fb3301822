#include "multigrid/plain_cycles.hpp"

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
  constexpr double float_noise = 2e-7;  // The residual that rounding z leaves, over its norm.
  const double wanted = goal.residual * goal.right_side_norm;
  StoppingRule rule(goal, norms);
  report.reason = Reason::stalled;
  Step last{.norm = infinite<double>, .residual = infinite<double>};
  double noise = 0;
  for (bool is_fast = norms.residual > wanted; is_fast && !rule.success() && report.iterations < max_iterations;) {
    if (monitor) monitor({report.iterations, rule.relative_residual()});
    Step next = step();
    next.norm += rule.residual();  // About what the smoother changes, since A is scaled to 1.
    if (!std::isfinite(next.residual) || !(next.norm < last.norm || next.residual < norms.residual)) {
      finest_.forget_turns();
      report.history.back() = norms.residual / goal.right_side_norm;
      return report;
    }
    noise += float_noise * next.norm;
    is_fast = next.norm <= slowest_rate * last.norm && next.residual <= slowest_rate * last.residual + noise;
    rule.record_step(last = next);
    const bool would_drown = next.residual <= 30 * noise && noise > wanted / 5;
    if (++report.iterations == max_iterations || !is_fast || would_drown || rule.looks_done()) {
      rule.record_true_norms(norms = system_.recompute_residual(next.residual));
      noise = 0;
    }
    report.history.push_back(rule.relative_residual());
  }
  report.reason = rule.success().value_or(report.reason);
  report.residual = rule.relative_residual();
  report.error_estimate = rule.relative_error();
  return report;
}

}  // namespace multirung
