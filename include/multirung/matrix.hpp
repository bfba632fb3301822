// Sparse matrices in compressed rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <multirung/field.hpp>
#include <span>
#include <vector>

namespace multirung::sparse {

/// The caller's arrays, counted from 0. Row i has the entries `starts[i]` up to `starts[i + 1]`, in any order. Entries
/// in one place are added up.
template <class Integer>
struct CsrView {
  Index rows = 0;
  Index columns = 0;
  std::span<const Integer> starts;
  std::span<const Integer> indices;
  std::span<const double> values;
};

struct Entry {
  Index row;
  Index column;
  double value;
};

/// It never changes, and its copies share their arrays. It may have any number of entries, in under 2^31 rows and
/// columns. A malformed view, or a value that is not finite, throws std::invalid_argument.
class Matrix {
 public:
  /// A row's columns rise.
  struct Row {
    const std::int32_t* columns;
    const double* values;
    Index size;
  };
  struct Arrays;

  /// Copies the arrays. `Integer` is std::int32_t or std::int64_t. All that is built from a matrix runs on its
  /// `threads`, where 0 takes OpenMP's default. No result depends on their number.
  template <class Integer>
  explicit Matrix(const CsrView<Integer>& view, int threads = 0) : Matrix(read(view, threads, false)) {}
  Matrix(Index rows, Index columns, std::span<const Entry> entries, int threads = 0);
  Matrix(Arrays&& arrays, int threads);

  /// Copies only what it must. The arrays must outlive the matrix and all that is built from it, unchanged.
  template <class Integer>
  static Matrix borrow(const CsrView<Integer>& view, int threads = 0) {
    return read(view, threads, true);
  }

  [[nodiscard]] Index rows() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] Index entries() const { return starts_.back(); }
  [[nodiscard]] int threads() const { return threads_; }

  [[nodiscard]] std::span<const Index> starts() const { return starts_; }
  [[nodiscard]] std::span<const std::int32_t> indices() const { return {indices_, indices_ + entries()}; }
  [[nodiscard]] std::span<const double> values() const { return {values_, values_ + entries()}; }
  [[nodiscard]] Row row(Index i) const {
    return {indices_ + starts_[i], values_ + starts_[i], starts_[i + 1] - starts_[i]};
  }
  [[nodiscard]] double at(Index i, Index j) const {
    const Row own = row(i);
    const std::int32_t* found = std::lower_bound(own.columns, own.columns + own.size, j);
    return found != own.columns + own.size && *found == j ? own.values[found - own.columns] : 0;
  }

  [[nodiscard]] Matrix transposed() const;

 private:
  friend void require_symmetric(const Matrix& A);

  template <class Integer>
  static Matrix read(const CsrView<Integer>& view, int threads, bool may_borrow);

  std::shared_ptr<const Arrays> owned_;
  std::span<const Index> starts_;
  const std::int32_t* indices_;
  const double* values_;
  Index columns_;
  int threads_;
};

Matrix operator*(const Matrix& left, const Matrix& right);
std::vector<double> operator*(const Matrix& A, std::span<const double> x);

/// Throws std::invalid_argument, naming an entry, unless A is square and symmetric to single precision, and its
/// diagonal allows it to be positive semi-definite. A matrix that has passed is not read again.
void require_symmetric(const Matrix& A);

}  // namespace multirung::sparse
