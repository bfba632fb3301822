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
    Slot& slot = slots_[column];
    reached_[count_] = column;
    count_ += slot.is_reached ? 0 : 1;
    slot = {slot.sum + value, true};
  }

  void add(double weight, const Matrix::Row& row) {
    for (Index k = 0; k < row.size; ++k) add(row.columns[k], weight * row.values[k]);
  }

  /// Returns the length of the row.
  Index finish();

  Index entries = 0;
  Buffer<std::int32_t> indices;
  Buffer<double> values;

 private:
  struct Slot {
    double sum;
    bool is_reached;
  };

  Buffer<Slot> slots_;
  Buffer<std::int32_t> reached_;
  Index count_ = 0;
};

/// `write(i, writer)` adds the entries of row i, on any thread.
Matrix from_rows(Index rows, Index columns, Index expected_entries, int threads,
                 FunctionRef<void(Index, RowWriter&)> write);

}  // namespace multirung::sparse
