#include "matrix/messages.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "grid/frame.hpp"

namespace multirung::sparse {

std::string shape_of(Index rows, Index columns) { return std::to_string(rows) + " x " + std::to_string(columns); }

std::string name_of(Index row, Index column) {
  return "A[" + std::to_string(row) + ", " + std::to_string(column) + "]";
}

std::string describe(const Entry& entry) {
  return name_of(entry.row, entry.column) + " is " + format_number(entry.value, 9);
}

void require_square(const Matrix& A) {
  if (A.rows() == A.columns()) return;
  throw std::invalid_argument("the matrix is " + shape_of(A.rows(), A.columns()) + "; it must be square");
}

void require_length(std::span<const double> vector, std::string_view name, Index length) {
  if (std::ssize(vector) == length) return;
  throw std::invalid_argument(std::string(name) + " has " + std::to_string(vector.size()) +
                              " values, and the matrix needs " + std::to_string(length));
}

void require_vector(std::span<const double> vector, std::string_view name, Index length) {
  require_length(vector, name, length);
  const auto bad = std::ranges::find_if(vector, [](double value) { return !std::isfinite(value); });
  if (bad == vector.end()) return;
  throw std::invalid_argument(std::string(name) + "[" + std::to_string(bad - vector.begin()) + "] is " +
                              format_number(*bad) + "; it must be finite");
}

void refuse_indefinite(const std::string& evidence) {
  throw std::invalid_argument("the matrix is indefinite: " + evidence +
                              "; it must be positive definite or semi-definite, so use MINRES or an LU factorisation");
}

}  // namespace multirung::sparse
