// Matrix Market, gzip and SciPy's archives: any bytes give a well-formed matrix or a refusal, and likewise columns.
#include <cmath>

#include "fuzzing.hpp"
#include "io/matrix_file.hpp"

namespace multirung::io {
namespace {

void check_rows(const sparse::Matrix& A) {
  for (Index i = 0; i < A.rows(); ++i) {
    const sparse::Matrix::Row row = A.row(i);
    for (Index k = 0; k < row.size; ++k) {
      const Index least = k == 0 ? 0 : row.columns[k - 1] + 1;
      if (row.columns[k] < least || row.columns[k] >= A.columns() || !std::isfinite(row.values[k])) std::abort();
    }
  }
}

}  // namespace

void fuzz(const Bytes& input) {
  try {
    check_rows(decode_matrix(input, 1));
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch): it may still hold columns
  }
  decode_columns(input, 3, 1);
}

}  // namespace multirung::io
