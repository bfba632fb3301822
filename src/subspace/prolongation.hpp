// The coarse space of smoothed aggregation (Vanek, Mandel and Brezina).
#pragma once

#include <multirung/matrix.hpp>
#include <span>
#include <vector>

namespace multirung::sparse {

/// What the coarse space of a level must be able to represent.
struct Candidates {
  /// Without given vectors, there is a constant for each of the unknowns that a node has.
  static Candidates on_finest(const Matrix& A, std::span<const double> given);

  /// One after another.
  std::vector<double> vectors;
  /// Aggregates are made of whole nodes. Node i has the unknowns `node_starts[i]` up to `node_starts[i + 1]`.
  std::vector<Index> node_starts;
  bool are_guessed = false;
};

struct Coarsening {
  Matrix prolongation;
  Candidates candidates;
};

Coarsening coarsen(const Matrix& A, const Candidates& candidates);

}  // namespace multirung::sparse
