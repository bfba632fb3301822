// The adjoint method. A is symmetric, so with A v = dJ/du, any input p has dJ/dp = v . d(b - A u)/dp.
#pragma once

#include <multirung/gradient.hpp>

#include "grid_solver.hpp"

namespace multirung {

/// As `Solver::gradient`.
Gradient gradient_of(GridSolver& solver, const Field& u, const Field& by_u, const Wanted& wanted,
                     const SolveOptions& options);

}  // namespace multirung
