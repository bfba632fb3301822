// The promise of a solve, for a matrix.
#pragma once

#include "blackbox/routes.hpp"

namespace multirung::sparse {

/// Runs conjugate gradients on the present route. If they are slow or fail, it takes a surer one and starts again.
/// The result may be a failure, and lacks the set-up's time.
Result routed_solve(Routes& routes, std::span<const double> b, std::span<const double> guess,
                    const SolveOptions& options);

}  // namespace multirung::sparse
