#include "iterate/minimal_residual.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace multirung {
namespace {

/// Rounds of steps in single precision, each from a true residual.
class Rounds {
 public:
  Rounds(OpenSystem& system, Correction& correction, Indefinite& room, const Goal& goal, int max_iterations,
         const Monitor& monitor, Report& report)
      : system_(system),
        correction_(correction),
        room_(room),
        goal_(goal),
        max_iterations_(max_iterations),
        monitor_(monitor),
        report_(report) {}

  Reason run(TrueNorms norms) {
    constexpr int patience = 4;
    room_.directions.clear();
    double least_residual = norms.residual;
    double least_error = std::numeric_limits<double>::infinity();
    for (int fruitless = -1;;) {
      // Steps may stagnate and then leap, so their sizes say little of the error. A correction of the true residual
      // does.
      correction_.apply();
      const Products products = system_.measure(false);
      const double error = 2 * room_.shortfall * products.correction_norm;
      report_.residual = report_.history.back() = norms.residual / goal_.right_side_norm;
      report_.error_estimate = error == 0 ? 0 : error / norms.solution;
      const bool has_gained = norms.residual < least_residual / 2 || error < least_error / 2;
      fruitless = has_gained ? 0 : fruitless + 1;
      least_residual = std::min(least_residual, norms.residual);
      least_error = std::min(least_error, error);

      if (report_.error_estimate <= goal_.error) {
        if (report_.residual <= goal_.residual) return Reason::converged;
        if (norms.residual <= norms.rounding && fruitless > 0) return Reason::rounding_floor;
      }
      if (report_.iterations >= max_iterations_) return Reason::max_iterations;
      if (fruitless == patience || !std::isnormal(report_.residual)) return Reason::stalled;

      if (fruitless > 0 || room_.directions.is_spent()) room_.directions.clear();
      if (fruitless % 2 == 1) norms = leap(products, norms);
      norms = descend(norms);
    }
  }

 private:
  /// Where A nearly vanishes on a smooth mode, the rounding of z leaves more residual than z removes, and no multiple
  /// of it seems a gain. Galerkin's step is blind to that noise, which later steps then take out.
  TrueNorms leap(const Products& products, const TrueNorms& norms) {
    const double step = products.rz / products.zAz;
    if (!std::isfinite(step)) return norms;
    system_.add(step, system_.vectors().z);
    return system_.recompute_residual(norms.residual);
  }

  TrueNorms descend(const TrueNorms& norms) {
    constexpr double drift = 1e-4;  // The single-precision recurrence is good for a fall of this much.
    const double residual = norms.residual / goal_.right_side_norm;
    const double needed = std::min(goal_.residual / residual, goal_.error / report_.error_estimate);
    const double fall = std::clamp(needed / 2, drift, 0.1);
    Directions& directions = room_.directions;
    double ratio = directions.begin(system_);
    while (ratio > fall && !directions.is_spent() && report_.iterations < max_iterations_) {
      if (monitor_) monitor_({report_.iterations, ratio * residual});
      ratio = directions.extend(system_, correction_);
      ++report_.iterations;
      report_.history.push_back(ratio * residual);
    }
    directions.finish(system_);
    return system_.recompute_residual(ratio * norms.residual);
  }

  OpenSystem& system_;
  Correction& correction_;
  Indefinite& room_;
  const Goal& goal_;
  int max_iterations_;
  const Monitor& monitor_;
  Report& report_;
};

}  // namespace

Report minimal_residual(OpenSystem& system, Correction& correction, Indefinite& room, const TrueNorms& start,
                        const Goal& goal, int max_iterations, const Monitor& monitor, Report report) {
  report.reason = Rounds(system, correction, room, goal, max_iterations, monitor, report).run(start);
  return report;
}

}  // namespace multirung
