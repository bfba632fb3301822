#include "blackbox/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "matrix/exact_sum.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

struct RowFacts {
  void operator+=(const RowFacts& part) {
    most_diagonal = std::max(most_diagonal, part.most_diagonal);
    least_diagonal = std::min(least_diagonal, part.least_diagonal);
    least_entry = std::min(least_entry, part.least_entry);
    misfit += part.misfit;
    shifted += part.shifted;
  }

  double most_diagonal = 0;
  double least_diagonal = infinite<double>;
  double least_entry = infinite<double>;
  /// The sum over rows of the positive entries off the diagonal, over the diagonal.
  double misfit = 0;
  /// Rows whose sum is negative, by more than single precision or a missing positive entry explains.
  Index shifted = 0;
};

}  // namespace

Survey::Survey(const Matrix& A) : row_sums(A.rows()), kinds_of_sum(A.rows()) {
  // Enough for entries that were written with 15 digits.
  constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
  const RowFacts facts = share_rows(A, [&](Index begin, Index end) {
    RowFacts part;
    for (Index i = begin; i < end; ++i) {
      const Matrix::Row row = A.row(i);
      ExactSum sum;
      double size = 0;
      double diagonal = 0;
      double least = infinite<double>;
      for (Index k = 0; k < row.size; ++k) {
        const double value = row.values[k];
        sum.add(value);
        size += std::abs(value);
        diagonal = row.columns[k] == i ? value : diagonal;
        least = value != 0 ? std::min(least, std::abs(value)) : least;
      }
      row_sums[i] = sum.value();
      const double net = std::abs(row_sums[i]);
      kinds_of_sum[i] = net <= rounding * size ? Sum::vanishes : net <= 5e-6 * size ? Sum::doubtful : Sum::significant;
      const double positive = (size + row_sums[i]) / 2 - diagonal;
      const bool is_shifted = -row_sums[i] > positive + 1e-6 * diagonal;
      if (diagonal > 0) part += {diagonal, diagonal, least, positive / diagonal, is_shifted ? 1 : 0};
    }
    return part;
  });
  if (facts.most_diagonal == 0) return;
  scale = facts.most_diagonal;
  diagonal_range = scale / facts.least_diagonal;
  range = scale / facts.least_entry;
  // Beyond that range, squares leave single precision.
  is_network =
      facts.misfit <= 0.05 * static_cast<double>(A.rows()) && 100 * facts.shifted <= A.rows() && diagonal_range <= 1e18;
}

}  // namespace multirung::sparse
