// What one pass over a matrix tells of how to solve it.
#pragma once

#include <multirung/matrix.hpp>

#include "backend/memory.hpp"

namespace multirung::sparse {

struct Survey {
  /// A row's sum may be within the rounding errors of its entries: in double precision, or if they had only six digits.
  enum class Sum : char { vanishes, doubtful, significant };

  explicit Survey(const Matrix& A);

  /// Exact but for one rounding.
  Buffer<double> row_sums;
  Buffer<Sum> kinds_of_sum;
  /// The largest diagonal entry, or 1 if all are 0.
  double scale = 1;
  /// The scale over the smallest diagonal entry, and over the smallest entry of any kind, zeros aside.
  double diagonal_range = 1;
  double range = 1;
  /// Whether A is nearly a network of conductances: few entries off the diagonal are positive, and few sums negative.
  bool is_network = false;
};

}  // namespace multirung::sparse
