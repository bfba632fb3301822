#include "learn/error_run.hpp"

#include <algorithm>
#include <stdexcept>

namespace multirung {

CellValues normal_noise(const Triple& extents, Random& random) {
  CellValues noise(extents);
  std::generate_n(noise.values.data(), noise.values.size(), [&] { return random.normal(); });
  return noise;
}

ErrorRun::ErrorRun(const GridSolver& solver, const Scheme& scheme, const CellValues& first_error, bool is_plain)
    : zero_(solver.medium(), solver.sealed(), {.guess = field_of(first_error, solver.medium().frame)},
            Imbalance::refuse, false),
      error_(solver.medium().n, solver.team()),
      system_(*solver.hierarchy().finest, solver.sealed(), zero_, error_.iterate, nullptr, profile_),
      first_(restart()) {
  if (!solver.hierarchy().is_definite) {
    throw std::invalid_argument(
        "c makes the problem indefinite, or nearly so, and no stationary method converges on it");
  }
  if (is_plain) {
    plain_.emplace(solver.hierarchy(), scheme.model.weights().cycle, system_, profile_);
    return;
  }
  const auto start_again = [this] { return restart(); };
  method_.emplace(scheme, Job{solver.medium(), solver.hierarchy(), system_, start_again, profile_}, Monitor());
}

TrueNorms ErrorRun::restart() { return system_.recompute_residual(system_.begin(*zero_.guess()).residual); }

std::pair<double, double> ErrorRun::run(int steps) {
  TrueNorms norms = first_;
  for (int left = steps - 1; left >= 0 && norms.residual > 0; --left) {
    const double residual = advance().residual;
    // At fixed steps, so that the result is smooth in the weights.
    if (left % 3 == 0) norms = system_.recompute_residual(residual);
  }
  return {norms.residual / first_.residual, norms.solution / first_.solution};
}

double ErrorRun::step() {
  if (first_.solution == 0) return 0;
  const Stopwatch stopwatch;
  const double residual = advance().residual;
  seconds_ += stopwatch.seconds();
  return system_.recompute_residual(residual).solution / first_.solution;
}

}  // namespace multirung
