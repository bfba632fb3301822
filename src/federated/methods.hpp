// Each method takes rounds for as long as its run goes on.
#pragma once

#include "federated/run.hpp"

namespace multirung::federated {

void dualfl(Run& run);
void dualfl_published(Run& run);
void scaffnew(Run& run);
void scaffold(Run& run);
void fedavg(Run& run);
void gradient_descent(Run& run);
void stochastic_gradient_descent(Run& run);
void parallel_subspace_correction(Run& run);
void successive_subspace_correction(Run& run);

/// Refuses bad options, and ranks that differ in theirs.
void check_options(const Options& options);
/// Refuses, before any is allocated, vectors of this size that the clients could never hold.
void check_size(const Federation& federation, Index size);
/// By the method that the options name.
Result solve(Federation& federation, ConvexProblem problem, const Options& options);

}  // namespace multirung::federated
