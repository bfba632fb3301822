#include "matrix/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "matrix/messages.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

/// Whether each basis vector's energy stands out from the rounding errors of its terms.
std::vector<char> have_energy(const Matrix& A, const Matrix& basis, const Matrix& product) {
  constexpr double rounding = 1e-14;
  std::vector<double> scales(basis.columns());
  for (Index i = 0; i < basis.rows(); ++i) {
    const Matrix::Row row = basis.row(i);
    const double diagonal = row.size > 0 ? A.at(i, i) : 0;
    for (Index k = 0; k < row.size; ++k) scales[row.columns[k]] += diagonal * row.values[k] * row.values[k];
  }
  std::vector<char> result(basis.columns());
  for (Index j = 0; j < basis.columns(); ++j) {
    const bool is_lost = product.row(j).size > 0 && std::abs(product.at(j, j)) <= rounding * scales[j];
    result[j] = is_lost ? 0 : 1;
  }
  return result;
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
  return from_rows(left.rows(), right.columns(), expected, right.threads(), [&](Index i, RowWriter& writer) {
    const Matrix::Row row = left.row(i);
    for (Index k = 0; k < row.size; ++k) writer.add(row.values[k], right.row(row.columns[k]));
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
  std::sort(places.begin(), places.end());
  return from_rows(std::ssize(chosen), std::ssize(chosen), entries, A.threads(), [&](Index i, RowWriter& writer) {
    const Matrix::Row row = A.row(chosen[i]);
    for (Index k = 0; k < row.size; ++k) {
      const auto found = std::lower_bound(places.begin(), places.end(), std::pair{Index{row.columns[k]}, 0});
      if (found != places.end() && found->first == row.columns[k]) writer.add(found->second, row.values[k]);
    }
  });
}

Matrix galerkin(const Matrix& A, const Matrix& basis, const Matrix& weighted) {
  Matrix product = weighted * basis;
  const std::vector<char> is_kept = have_energy(A, basis, product);
  if (std::count(is_kept.begin(), is_kept.end(), 0) == 0) return product;
  return from_rows(product.rows(), product.rows(), product.entries(), A.threads(), [&](Index i, RowWriter& writer) {
    const Matrix::Row row = product.row(i);
    for (Index k = 0; k < row.size && is_kept[i] != 0; ++k) {
      if (is_kept[row.columns[k]] != 0) writer.add(row.columns[k], row.values[k]);
    }
  });
}

}  // namespace multirung::sparse
