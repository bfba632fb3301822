#include "analysis/dense.hpp"

#include <Eigen/Eigenvalues>
#include <numeric>

#include "methods/require.hpp"

namespace multirung::analysis {

Dense to_dense(const sparse::Matrix& A) {
  Dense dense = Dense::Zero(A.rows(), A.columns());
  for (Index i = 0; i < A.rows(); ++i) {
    const sparse::Matrix::Row row = A.row(i);
    for (Index k = 0; k < row.size; ++k) dense(i, row.columns[k]) = row.values[k];
  }
  return dense;
}

Vector times(const sparse::Matrix& A, const Vector& x) { return to_vector(A * span_of(x)); }

Vector times(const sparse::Correction& B, const Vector& r) {
  Vector z(r.size());
  B.apply(span_of(r), span_of(z));
  require(z.allFinite(), "the correction gave a value that is not finite");
  return z;
}

Dense times_columns(const sparse::Correction& B, const Dense& columns, const Monitor& monitor) {
  Dense product(columns.rows(), columns.cols());
  for (Index j = 0; j < columns.cols(); ++j) {
    if (monitor) monitor({});
    product.col(j) = times(B, columns.col(j));
  }
  return product;
}

Vector diagonal_roots(const sparse::Matrix& A) {
  return Vector::NullaryExpr(A.rows(), [&](Index i) { return A.at(i, i) > 0 ? std::sqrt(A.at(i, i)) : 1; });
}

void require_dense(Index unknowns, const std::string& remedy) {
  require(unknowns <= dense_limit, "a dense computation takes at most " + std::to_string(dense_limit) +
                                       " unknowns, and this one has " + std::to_string(unknowns) + ": " + remedy);
}

void require_energy(const sparse::Matrix& A) {
  sparse::require_symmetric(A);
  require(std::ranges::any_of(A.values(), [](double value) { return value != 0; }),
          "the matrix is 0, so there is nothing to analyse");
}

void refuse_indefinite() {
  throw std::invalid_argument("the matrix is indefinite, so it has no energy norm: give a positive semi-definite one");
}

Eigenpairs<double> symmetric_eigenpairs(const Dense& S, Wanted wanted) {
  const bool with_vectors = wanted == Wanted::vectors;
  const Eigen::SelfAdjointEigenSolver<Dense> solver(S,
                                                    with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  require(solver.info() == Eigen::Success, "the eigenvalues are beyond the range of double precision");
  return {solver.eigenvalues(), with_vectors ? solver.eigenvectors() : Dense()};
}

Eigenpairs<std::complex<double>> general_eigenpairs(const Dense& M, Wanted wanted) {
  const Eigen::EigenSolver<Dense> solver(M, wanted == Wanted::vectors);
  if (solver.info() != Eigen::Success)
    throw std::runtime_error("the QR iteration for the eigenvalues did not converge");
  const Eigen::VectorXcd& values = solver.eigenvalues();
  std::vector<Index> order(M.rows());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, [&](Index i, Index j) { return abs(values[i]) > abs(values[j]); });
  if (wanted == Wanted::values) return {values(order), {}};
  return {values(order), solver.eigenvectors()(Eigen::all, order)};
}

// With a unit diagonal, the rank does not depend on the units of the unknowns.
EnergyFactor::EnergyFactor(const sparse::Matrix& A) {
  const Vector roots = diagonal_roots(A);
  const Dense scaled = to_dense(A).cwiseQuotient(roots * roots.transpose());
  const auto [values, vectors] = symmetric_eigenpairs((scaled + scaled.transpose()) / 2, Wanted::vectors);
  const double largest = values.maxCoeff();
  const double noise = 8 * std::sqrt(A.rows()) * machine_epsilon * largest;
  if (values[0] < -std::max(noise, 1e-7 * largest)) refuse_indefinite();
  // A null space that rounding has made slightly negative shows how large the noise is.
  const Index rank = (values.array() > std::max(noise, -4 * values[0])).count();
  factor = roots.asDiagonal() * vectors.rightCols(rank) * values.tail(rank).cwiseSqrt().asDiagonal();
  rounding = machine_epsilon * largest / values.tail(rank).minCoeff();
}

Spectrum spectrum_between(Estimate smallest, Estimate largest) {
  return {.smallest = smallest.value,
          .largest = largest.value,
          .condition_number = smallest.value > 0 ? largest.value / smallest.value : INFINITY,
          .smallest_uncertainty = smallest.uncertainty,
          .largest_uncertainty = largest.uncertainty,
          .eigenvalues = {smallest.value, largest.value}};
}

Spectrum spectrum_of(const Vector& eigenvalues, double rounding) {
  const double noise = 4 * std::sqrt(eigenvalues.size()) * machine_epsilon * eigenvalues.cwiseAbs().maxCoeff();
  const auto estimate = [&](double value) { return Estimate{value, noise + rounding * std::abs(value)}; };
  Spectrum found = spectrum_between(estimate(eigenvalues.minCoeff()), estimate(eigenvalues.maxCoeff()));
  found.eigenvalues.assign(eigenvalues.begin(), eigenvalues.end());
  return found;
}

}  // namespace multirung::analysis
