#include "iterate/conjugate_gradient.hpp"

#include <algorithm>
#include <cmath>

#include "iterate/best_step.hpp"

namespace multirung {

Report conjugate_gradient(System& system, Correction& correction, const TrueNorms& start, const Goal& goal,
                          int max_iterations, const Monitor& monitor, Report report, const GivesUp* gives_up) {
  StoppingRule rule(goal, start);
  const auto verify = [&] { rule.record_true_norms(system.recompute_residual(rule.residual())); };
  report.reason = Reason::stalled;
  Step step;
  while (!rule.success() && !rule.has_stalled()) {
    if (monitor) monitor({report.iterations, rule.relative_residual()});
    correction.apply();
    const Products products = system.measure(step.pAp > 0);
    rule.record_correction(products.correction_norm);
    if (rule.success()) break;
    report.error_estimate = rule.relative_error();
    if (report.iterations >= max_iterations || (gives_up != nullptr && (*gives_up)(report))) {
      report.reason = Reason::max_iterations;
      break;
    }
    const auto [a, b] = best_step(products, step.pAp);
    if (!std::isfinite(a) || !std::isfinite(b)) break;

    step = system.advance(a, b);
    rule.record_step(step);
    if (rule.looks_done() || rule.has_drifted()) verify();
    ++report.iterations;
    report.history.push_back(rule.relative_residual());
  }
  if (!rule.success()) verify();
  report.reason = rule.success().value_or(report.reason);
  report.residual = report.history.back() = rule.relative_residual();
  report.error_estimate = rule.relative_error();
  return report;
}

}  // namespace multirung
