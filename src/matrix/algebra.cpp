#include "matrix/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "matrix/messages.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

/// The energy that the diagonal of A gives each basis vector.
std::vector<double> diagonal_energies(const Matrix& A, const Matrix& basis) {
  std::vector<double> energies(basis.columns());
  for (Index i = 0; i < basis.rows(); ++i) {
    const Matrix::Row row = basis.row(i);
    const double diagonal = row.size > 0 ? A.at(i, i) : 0;
    for (Index k = 0; k < row.size; ++k) energies[row.columns[k]] += diagonal * row.values[k] * row.values[k];
  }
  return energies;
}

}  // namespace

void multiply(double weight, const Matrix& A, const double* x, const double* y, double* out) {
  share_rows(A, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) out[i] = (y != nullptr ? y[i] : 0) + weight * dot(A.row(i), x);
  });
}

std::vector<double> operator*(const Matrix& A, std::span<const double> x) {
  require_length(x, "x", A.columns());
  std::vector<double> product = zeros(A.rows());
  multiply(1, A, x.data(), nullptr, product.data());
  return product;
}

Matrix operator*(const Matrix& left, const Matrix& right) {
  if (left.columns() != right.rows()) {
    throw std::invalid_argument("a matrix of " + shape_of(left.rows(), left.columns()) + " cannot multiply one of " +
                                shape_of(right.rows(), right.columns()));
  }
  const Index expected = left.entries() + right.entries();
  return from_rows(left.rows(), right.columns(), expected, right.threads(),
                   [&](Index i, RowWriter& writer) { writer.add(left.row(i), right); });
}

double diagonal_energy(const Matrix& A, FunctionRef<double(Index)> x) {
  return share_rows(A, [&](Index begin, Index end) {
    double sum = 0;
    for (Index i = begin; i < end; ++i) sum += A.at(i, i) * std::pow(x(i), 2);
    return sum;
  });
}

Buffer<double> diagonal_of(const Matrix& A) {
  Buffer<double> diagonal(A.rows());
  share_rows(A, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) diagonal[i] = A.at(i, i);
  });
  return diagonal;
}

Matrix submatrix(const Matrix& A, std::span<const Index> chosen) {
  // A table over all unknowns would make many small subspaces cost the square of their number.
  std::vector<std::pair<Index, std::int32_t>> places;
  Index entries = 0;
  for (const Index unknown : chosen) {
    places.emplace_back(unknown, places.size());
    entries += std::min(A.row(unknown).size, std::ssize(chosen));
  }
  std::ranges::sort(places);
  return from_rows(std::ssize(chosen), std::ssize(chosen), entries, A.threads(), [&](Index i, RowWriter& writer) {
    const Matrix::Row row = A.row(chosen[i]);
    for (Index k = 0; k < row.size; ++k) {
      const auto found = std::ranges::lower_bound(places, std::pair{Index{row.columns[k]}, 0});
      if (found != places.end() && found->first == row.columns[k]) writer.add(found->second, row.values[k]);
    }
  });
}

Matrix galerkin(const Matrix& A, const Matrix& basis, const Matrix& weighted, double lift) {
  const std::vector<double> scales = diagonal_energies(A, basis);
  Matrix product =
      from_rows(weighted.rows(), basis.columns(), weighted.entries(), A.threads(), [&](Index i, RowWriter& writer) {
        writer.add(weighted.row(i), basis);
        if (lift * scales[i] > 0) writer.add(static_cast<std::int32_t>(i), lift * scales[i]);
      });
  std::vector<char> is_lost(product.rows());
  for (Index j = 0; j < product.rows(); ++j) {
    is_lost[j] = product.row(j).size > 0 && std::abs(product.at(j, j)) <= (null_energy + lift) * scales[j] ? 1 : 0;
  }
  if (!std::ranges::contains(is_lost, 1)) return product;
  return from_rows(product.rows(), product.rows(), product.entries(), A.threads(), [&](Index i, RowWriter& writer) {
    const Matrix::Row row = product.row(i);
    for (Index k = 0; k < row.size && is_lost[i] == 0; ++k) {
      if (is_lost[row.columns[k]] == 0) writer.add(row.columns[k], row.values[k]);
    }
  });
}

}  // namespace multirung::sparse
