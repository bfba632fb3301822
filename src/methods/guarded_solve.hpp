// The promise of a solve, whatever the method and the weights.
#pragma once

#include "iterate/stopping.hpp"
#include "methods/method.hpp"

namespace multirung {

/// For a multigrid cycle.
constexpr int usual_iteration_limit = 1000;

/// Runs the scheme. If it diverges or stalls, conjugate gradients round the classical cycle go on. An indefinite system
/// goes to `minimal_residual`. The report, which must be blank, lends its memory to the result.
Report guarded_solve(const Scheme& scheme, const Job& job, const TrueNorms& start, const Goal& goal,
                     const SolveOptions& options, Report report);

}  // namespace multirung
