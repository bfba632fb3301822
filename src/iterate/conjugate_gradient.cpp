#include "iterate/conjugate_gradient.hpp"

#include <algorithm>
#include <cmath>

#include "iterate/stopping.hpp"

namespace multirung {
namespace {

struct Combination {
  double a;
  double b;
};

/// The step a z + b p that lowers the energy most. No symmetry of B is assumed, nor that r is orthogonal to p, so the
/// energy falls whatever the correction does and however often the residual is replaced.
Combination best_step(const Products& products, double pAp) {
  const auto& [rz, zAz, rp, zAp, correction_norm] = products;
  const double overlap = pAp > 0 ? zAp / pAp : 0;
  const double new_energy = zAz - overlap * zAp;
  // If z is nearly p again, the difference above is rounding noise.
  if (pAp <= 0 || new_energy < 1e-4 * zAz) return {rz / zAz, 0};
  const double a = (rz - overlap * rp) / new_energy;
  return {a, rp / pAp - a * overlap};
}

}  // namespace

Report conjugate_gradient(System& system, Correction& correction, double right_side_norm, const TrueNorms& start,
                          const SolveOptions& options) {
  StoppingRule rule(options.tol, right_side_norm, start);
  const auto verify = [&] { rule.record_true_norms(system.recompute_residual(rule.residual())); };
  Report report{.reason = Reason::stalled, .history = {rule.relative_residual()}, .profile = {}};
  Step step;
  while (!rule.success() && !rule.has_stalled()) {
    if (options.monitor) options.monitor({report.iterations, rule.relative_residual()});
    correction.apply();
    const Products products = system.measure(step.pAp > 0);
    if (report.iterations == 0 || rule.residual() == 0) {
      rule.record_first_correction(products.correction_norm);
      if (rule.success()) break;
    }
    if (report.iterations == options.max_iterations) {
      report.reason = Reason::max_iterations;
      break;
    }
    const auto [a, b] = best_step(products, step.pAp);
    if (!std::isfinite(a) || !std::isfinite(b)) break;

    step = system.advance(a, b);
    rule.record_step(std::max(step.norm, products.correction_norm), step.residual);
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
