// Products with matrices, and the matrices of subspaces.
#pragma once

#include <cmath>
#include <multirung/matrix.hpp>
#include <numeric>
#include <span>

#include "backend/function_ref.hpp"
#include "backend/memory.hpp"

namespace multirung::sparse {

// The energy x^T A x of a vector is judged beside what the diagonal alone would give it.
/// Below this, rounding errors decide it, and the vector counts as null.
constexpr double null_energy = 1e-14;
/// Less than this may come from single-precision entries, so only less than its negative proves A indefinite.
constexpr double doubtful_energy = 1e-6;

/// Two sums in turn halve the wait for each addition.
inline double dot(const Matrix::Row& row, const double* x) {
  double even = 0;
  double odd = 0;
  Index k = 0;
  for (; k + 1 < row.size; k += 2) {
    even += row.values[k] * x[row.columns[k]];
    odd += row.values[k + 1] * x[row.columns[k + 1]];
  }
  return (k < row.size ? even + row.values[k] * x[row.columns[k]] : even) + odd;
}

inline double norm(std::span<const double> x) {
  return std::sqrt(std::transform_reduce(x.begin(), x.end(), x.begin(), 0.0));
}

/// Makes x orthogonal to a unit vector, and returns the multiple of it that this took away.
inline double remove_component(std::span<const double> unit, double* x) {
  const double component = std::transform_reduce(unit.begin(), unit.end(), x, 0.0);
  for (std::size_t i = 0; i < unit.size(); ++i) x[i] -= component * unit[i];
  return component;
}

/// out = y + weight A x, where a null y is 0. `out` may be y.
void multiply(double weight, const Matrix& A, const double* x, const double* y, double* out);

/// The sum of A_ii x(i)^2.
double diagonal_energy(const Matrix& A, FunctionRef<double(Index)> x);

Buffer<double> diagonal_of(const Matrix& A);

/// The rows and columns `chosen`, in that order.
Matrix submatrix(const Matrix& A, std::span<const Index> chosen);

/// I^T A I, from `weighted` = I^T A. A basis vector whose energy is lost in rounding gets a row and a column of zeros.
/// `lift` times what the diagonal of A gives a basis vector is added to its energy.
Matrix galerkin(const Matrix& A, const Matrix& basis, const Matrix& weighted, double lift = 0);

}  // namespace multirung::sparse
