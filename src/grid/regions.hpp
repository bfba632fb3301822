// Sealed regions: connected sets of free cells that touch no fixed cell, no conducting side and no c.
// A is singular on each, so its sources must sum to zero and its mean is ours to choose.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/threads.hpp"
#include "grid/medium.hpp"

namespace multirung {

/// Cells [begin, end) of one row.
struct Run {
  std::int32_t begin;
  std::int32_t end;
  Index region;
};

class SealedRegions {
 public:
  struct Region {
    Triple first_cell;
    Index cells;
  };

  SealedRegions(const Medium& medium, const Team& team);

  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }

  /// The runs of sealed cells in row (k, j).
  [[nodiscard]] std::span<const Run> runs(Index k, Index j) const {
    if (runs_.empty()) return {};
    const Index row = k * n_[1] + j;
    return {runs_.data() + first_run_[row], runs_.data() + first_run_[row + 1]};
  }

  struct Total {
    double sum = 0;
    double magnitude = 0;  ///< The sum of the absolute values.
  };

  /// A field's total over each region. `row(k, j, room)` gives a row of it, and may use `room`, a row's length.
  [[nodiscard]] std::vector<Total> totals(FunctionRef<const double*(Index, Index, double*)> row) const;

  /// Takes each region's `amount` from its cells in a row.
  void subtract(std::span<const double> amount, Index k, Index j, double* row) const;

 private:
  Triple n_;
  Team team_;
  std::vector<Region> regions_;
  std::vector<Run> runs_;
  std::vector<Index> first_run_;
};

}  // namespace multirung
