// Makes a matrix a row at a time.
#pragma once

#include <cstdint>
#include <multirung/matrix.hpp>
#include <vector>

#include "backend/function_ref.hpp"
#include "backend/memory.hpp"
#include "backend/team.hpp"

namespace multirung::sparse {

/// The last two may be longer than the entries need.
struct Matrix::Arrays {
  Index columns = 0;
  Buffer<Index> starts;
  Buffer<std::int32_t> indices;
  Buffer<double> values;
  /// Read and set atomically.
  mutable bool has_proved_symmetric = false;
};

/// Calls `job(begin, end)` for ranges of A's rows on its threads, and adds up what they return, if anything.
template <class Job>
auto share_rows(const Matrix& A, const Job& job) {
  return Team(A.threads()).share(A.rows(), 1 + A.entries() / (2 * A.rows() + 1), job);
}

class RowWriter {
 public:
  RowWriter(Index columns, Index expected_entries);

  /// In any order. Entries in one column are added up.
  void add(std::int32_t column, double value) {
    // There is no branch, since which columns are new is hard to predict.
    const std::uint32_t word = static_cast<std::uint32_t>(column) / 64;
    const std::uint64_t before = is_reached_[word];
    words_[count_] = word;
    count_ += before == 0 ? 1 : 0;
    is_reached_[word] = before | std::uint64_t{1} << static_cast<std::uint32_t>(column) % 64;
    sums_[column] += value;
  }

  void add(double weight, const Matrix::Row& row) {
    for (Index k = 0; k < row.size; ++k) add(row.columns[k], weight * row.values[k]);
  }

  /// Adds the product of a row and a matrix.
  void add(const Matrix::Row& row, const Matrix& matrix, double weight = 1) {
    for (Index k = 0; k < row.size; ++k) add(weight * row.values[k], matrix.row(row.columns[k]));
  }

  /// Returns the length of the row.
  Index finish();

  Index entries = 0;
  Buffer<std::int32_t> indices;
  Buffer<double> values;

 private:
  void make_room(Index used, Index more);

  Buffer<double> sums_;
  /// A bit for each column, and the words that have any set. Neighbours share a word, so few need sorting.
  Buffer<std::uint64_t> is_reached_;
  Buffer<std::uint32_t> words_;
  Index count_ = 0;
};

/// `write(i, writer)` adds the entries of row i, on any thread.
Matrix from_rows(Index rows, Index columns, Index expected_entries, int threads,
                 FunctionRef<void(Index, RowWriter&)> write);

}  // namespace multirung::sparse
