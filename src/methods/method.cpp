#include "methods/method.hpp"

#include <algorithm>
#include <cmath>

#include "methods/corrections.hpp"

namespace multirung {

Method::Method(const Scheme& scheme, const Job& job, const Monitor& monitor) : system_(job.system) {
  // On a side of n cells, Jacobi's method halves its slowest mode in up to 2 n^2 steps, and an accelerated one in n.
  const Triple& whole = job.medium.partition.whole();
  const auto n = static_cast<double>(std::ranges::max(whole));
  const double unaccelerated = 100 + 4 * n * n;
  constexpr double of_a_cycle = 30;
  patience_ = 100 + 20 * n;
  if (scheme.needs_grid()) grid_.emplace(job.hierarchy.finest_grid->grid_operator());

  switch (scheme.method) {
    case Scheme::Method::automatic: recurrence_ = std::make_unique<Conjugate>(); [[fallthrough]];
    case Scheme::Method::multigrid:
      correction_ = std::make_unique<Cycle>(job.hierarchy, scheme.model.weights().cycle, job.profile);
      patience_ = of_a_cycle;
      break;
    case Scheme::Method::unfixed_bias:
      correction_ = std::make_unique<UnfixedBias>(scheme, *grid_, job);
      patience_ = scheme.theta == 0 ? unaccelerated : 100 + 4 * n;
      if (scheme.theta > 0 && !scheme.model.weights().architecture.is_network())
        patience_ = std::min(patience_, of_a_cycle / scheme.theta);
      break;
    case Scheme::Method::cg:
      correction_ = std::make_unique<Jacobi>(*grid_, job);
      recurrence_ = std::make_unique<Conjugate>();
      break;
    case Scheme::Method::chebyshev:
      correction_ = std::make_unique<Jacobi>(*grid_, job);
      recurrence_ = std::make_unique<Chebyshev>(least_eigenvalue(job, monitor), 2);
      break;
    case Scheme::Method::sor: {
      const double radius = scheme.omega ? 0 : 1 - least_eigenvalue(job, monitor);  // Of Jacobi's iteration.
      correction_ = std::make_unique<Sweep>(scheme.omega.value_or(2 / (1 + std::sqrt(1 - radius * radius))), job);
      patience_ = unaccelerated;
      break;
    }
    case Scheme::Method::gauss_seidel:
      correction_ = std::make_unique<Sweep>(1, job);
      patience_ = unaccelerated;
      break;
    case Scheme::Method::jacobi:
      correction_ = std::make_unique<Jacobi>(*grid_, job);
      patience_ = unaccelerated;
      break;
  }
}

/// Of A over its diagonal, by conjugate gradients. They go as far as a solve would, and so meet each mode that it does.
double Method::least_eigenvalue(const Job& job, const Monitor& monitor) {
  Jacobi jacobi(*grid_, job);
  Conjugate lanczos;
  TrueNorms latest = job.restart();
  const double goal = 1e-9 * latest.residual;
  double residual = latest.residual;
  for (int step = 0; residual > std::max(goal, 100 * latest.rounding) && step < patience_; ++step) {
    if (monitor) monitor({});
    jacobi.apply();
    residual = lanczos.step(system_).residual;
    if (residual <= 1e-3 * latest.residual) latest = system_.recompute_residual(residual);
  }
  job.restart();
  return std::clamp(lanczos.least_eigenvalue(), 1e-12, 1.0);
}

}  // namespace multirung
