// Power iteration on a method's error.
#pragma once

#include <multirung/learning.hpp>

#include "grid_solver.hpp"

namespace multirung {

/// The solver's sides must drive nothing.
Certificate estimate_radius(const GridSolver& solver, const Scheme& scheme, int most_steps,
                            const Monitor& monitor = {});

}  // namespace multirung
