// The promise of a solve, whatever the method and the weights.
#pragma once

#include "iterate/stopping.hpp"
#include "methods/method.hpp"

namespace multirung {

/// Runs the scheme. If it diverges or stalls, conjugate gradients round the classical cycle go on.
Report guarded_solve(const Scheme& scheme, const Job& job, const TrueNorms& start, const Goal& goal,
                     const SolveOptions& options);

}  // namespace multirung
