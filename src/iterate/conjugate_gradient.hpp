// Flexible conjugate gradients.
#pragma once

#include <multirung/solver.hpp>

#include "iterate/system.hpp"

namespace multirung {

/// Iterates from the system's u, whose residual is in r and has the norms `start`, until the stopping rule is met or
/// cannot be. Fills in the report's reason, counts and norms; the final residual is always a true one.
Report conjugate_gradient(System& system, Correction& correction, double right_side_norm, const TrueNorms& start,
                          const SolveOptions& options);

}  // namespace multirung
