// The refusal of matrices that cannot be symmetric positive semi-definite, as far as single entries show it.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

/// Of an entry over the geometric mean of its two diagonal entries: a few roundings of single precision.
constexpr double entry_tolerance = 3e-7;

[[noreturn]] void refuse_unsymmetric(const Matrix& A, Index i, Index j) {
  Index above = 0;
  Index below = 0;
  for (Index row = 0; row < A.rows(); ++row) {
    const Matrix::Row entries = A.row(row);
    for (Index k = 0; k < entries.size; ++k) {
      if (entries.values[k] != 0 && entries.columns[k] != row) ++(entries.columns[k] > row ? above : below);
    }
  }
  throw std::invalid_argument(
      "the matrix is not symmetric: " + describe({i, j, A.at(i, j)}) + " but " + describe({j, i, A.at(j, i)}) +
      (above == 0 || below == 0
           ? R"(; it holds only one triangle, so add the other, or label its file "symmetric" and not "general")"
           : "; use GMRES or an LU factorisation, or if rows were cleared for fixed values, clear their columns too"));
}

/// Compares the entries of one triangle with their mirror images. Returns how many of the other's that leaves unseen.
template <bool upper>
Index compare_triangle(const Matrix& A, const double* roots) {
  return share_rows(A, [&](Index begin, Index end) {
    Index unseen = 0;
    for (Index i = begin; i < end; ++i) {
      const Matrix::Row row = A.row(i);
      for (Index k = 0; k < row.size; ++k) {
        const Index j = row.columns[k];
        if (upper ? j <= i : j >= i) {
          unseen += j != i && row.values[k] != 0 ? 1 : 0;
          continue;
        }
        const double mirrored = A.at(j, i);
        const double size = std::max(roots[i] * roots[j], 1e-8 * std::abs(mirrored));
        if (std::abs(row.values[k] - mirrored) > entry_tolerance * size) refuse_unsymmetric(A, i, j);
        unseen -= mirrored != 0 ? 1 : 0;
      }
    }
    return unseen;
  });
}

void require_dominant_pairs(const Matrix& A, const double* roots) {
  share_rows(A, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Matrix::Row row = A.row(i);
      for (Index k = 0; k < row.size; ++k) {
        const Index j = row.columns[k];
        if (std::abs(row.values[k]) <= (1 + entry_tolerance) * roots[i] * roots[j]) continue;
        refuse_indefinite(describe({i, j, row.values[k]}) + ", while " + describe({i, i, A.at(i, i)}) + " and " +
                          describe({j, j, A.at(j, j)}));
      }
    }
  });
}

}  // namespace

void require_symmetric(const Matrix& A) {
  require_square(A);
  const Buffer<double> diagonal = diagonal_of(A);
  const auto [least, most] = std::minmax_element(diagonal.data(), diagonal.data() + A.rows());
  const Index i = least - diagonal.data();
  const bool is_negative = A.rows() > 0 && *least < 0;
  const bool is_positive = A.rows() > 0 && *most > 0;
  double* roots = diagonal.data();
  std::transform(roots, roots + A.rows(), roots, [](double entry) { return std::sqrt(std::abs(entry)); });
  if (compare_triangle<true>(A, roots) != 0) compare_triangle<false>(A, roots);
  if (is_negative && is_positive) refuse_indefinite(describe({i, i, A.at(i, i)}));
  if (is_negative) {
    throw std::invalid_argument("the matrix is not positive definite: " + describe({i, i, A.at(i, i)}) +
                                ", and no diagonal entry is positive; solve -A u = -b");
  }
  require_dominant_pairs(A, roots);
}

}  // namespace multirung::sparse
