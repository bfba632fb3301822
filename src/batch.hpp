// Many right sides in one call.
#pragma once

#include <span>
#include <vector>

#include "living_solver.hpp"

namespace multirung {

/// As `Solver::solve_many`.
std::vector<Report> solve_batch(LivingSolver& living, std::span<double> u, std::span<const Sources> batch,
                                const SolveOptions& options);

}  // namespace multirung
