// The identity of Xu and Zikatanov, on the expanded system Pi^T A Pi = L + D + L^T with the block diagonal solver R:
// K is the largest lambda of (Pi Q^-1 Pi^T)^-1 v = lambda A v, where Q = W^T (R + R^T - R^T D R)^-1 W and
// W = I + R^T L^T. Working with 1 / lambda leaves only the triangular W to invert, so A and R may be singular.
#include "analysis/dense.hpp"

namespace multirung::analysis {
namespace {

sparse::Matrix diagonal_block(const sparse::Matrix& A, Index first, Index size) {
  std::vector<sparse::Entry> entries;
  for (Index i = 0; i < size; ++i) {
    const sparse::Matrix::Row row = A.row(first + i);
    for (Index k = 0; k < row.size; ++k) {
      const Index j = row.columns[k] - first;
      if (j >= 0 && j < size) entries.push_back({i, j, row.values[k]});
    }
  }
  return {size, size, entries, A.threads()};
}

}  // namespace

double xz_constant(const sparse::Matrix& A, std::span<const sparse::Subspace> subspaces) {
  Index dimensions = 0;
  for (const sparse::Subspace& space : subspaces) {
    dimensions += space.basis ? space.basis->columns() : std::ssize(space.unknowns);
  }
  require_dense(std::max(dimensions, A.rows()), "take the constant from the convergence of the successive correction");
  require_energy(A);
  const sparse::Expanded expanded(A, subspaces);
  const Dense matrix = to_dense(expanded.matrix);
  const auto [F, rounding] = EnergyFactor(A);

  // X = W^-T Pi^T F by forward substitution. Then F^T Pi Q^-1 Pi^T F is the sum of X_i^T (R + R^T - R^T D R)_i X_i,
  // and Y_i = R_i X_i serves both.
  Dense X = to_dense(expanded.frame).transpose() * F;
  Dense Y(X.rows(), X.cols());
  Dense DY(X.rows(), X.cols());
  for (std::size_t i = 0; i < subspaces.size(); ++i) {
    const Index first = expanded.starts[i];
    const Index size = expanded.starts[i + 1] - first;
    const sparse::Correction R = subspaces[i].solver(diagonal_block(expanded.matrix, first, size));
    X.middleRows(first, size) -= matrix.block(first, 0, size, first) * Y.topRows(first);
    Y.middleRows(first, size) = times_columns(R, Dense::Identity(size, size)) * X.middleRows(first, size);
    DY.middleRows(first, size) = matrix.block(first, first, size, size) * Y.middleRows(first, size);
  }
  const Dense half = Y.transpose() * (X - DY / 2);
  const Spectrum found = spectrum_of(symmetric_eigenpairs(half + half.transpose(), Wanted::values).values, rounding);
  return found.smallest > 10 * found.smallest_uncertainty ? 1 / found.smallest : INFINITY;
}

}  // namespace multirung::analysis
