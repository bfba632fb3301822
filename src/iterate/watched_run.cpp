#include "iterate/watched_run.hpp"

#include <algorithm>

namespace multirung {

Attempt watched_run(System& system, FunctionRef<Step()> step, const TrueNorms& start, const Watch& watch) {
  constexpr double divergence = 1e4;
  constexpr double drift = 1e-3;  // The single-precision recurrence is good for a fall of this much.
  const double scale = watch.goal.right_side_norm;
  double target = watch.goal.residual * scale;
  TrueNorms latest = start;
  double residual = start.residual;
  double least = residual;
  int last_gain = 0;
  const auto looks_done = [&] { return residual <= std::max(target, latest.rounding); };

  Report report{.history = {residual / scale}, .profile = {}};
  while (true) {
    if (looks_done()) {
      const Report verdict = watch.judge(latest);
      if (verdict.succeeded()) {
        report.reason = verdict.reason;
        report.residual = verdict.residual;
        report.error_estimate = verdict.error_estimate;
        return {Ending::done, report};
      }
      if (residual <= latest.rounding) return {Ending::stalled, report};
      target = residual * std::clamp(0.5 * watch.goal.error / verdict.error_estimate, drift, 0.5);
    }
    if (report.iterations == watch.max_iterations) return {Ending::out_of_iterations, report};
    if (report.iterations - last_gain > watch.patience) return {Ending::stalled, report};
    if (watch.monitor) watch.monitor({report.iterations, residual / scale});

    residual = step().residual;
    if (looks_done() || residual <= drift * latest.residual) {
      latest = system.recompute_residual(residual);
      residual = latest.residual;
    }
    ++report.iterations;
    report.history.push_back(residual / scale);
    if (!(residual <= divergence * start.residual)) return {Ending::diverged, report};
    if (residual < least / 2) {
      least = residual;
      last_gain = report.iterations;
    }
  }
}

}  // namespace multirung
