// Flexible conjugate gradients.
#pragma once

#include <multirung/solver.hpp>

#include "backend/function_ref.hpp"
#include "iterate/stopping.hpp"
#include "iterate/system.hpp"

namespace multirung {

/// Is shown the report after each iteration, and may end the solve as if the iterations had run out.
using GivesUp = FunctionRef<bool(const Report&)>;

/// Iterates from the system's u, whose residual is in r and has the norms `start`, until the stopping rule is met or
/// cannot be. It carries on the report's count, up to `max_iterations`, and its history, whose last entry is the
/// start's. The final residual is always a true one.
Report conjugate_gradient(System& system, Correction& correction, const TrueNorms& start, const Goal& goal,
                          int max_iterations, const Monitor& monitor, Report report, const GivesUp* gives_up = nullptr);

}  // namespace multirung
