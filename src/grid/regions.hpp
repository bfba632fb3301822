// Sealed regions: connected sets of free cells that touch no fixed cell, no conducting side and no c.
// A is singular on each, so its sources must sum to zero and its mean is ours to choose.
#pragma once

#include <span>
#include <vector>

#include "backend/threads.hpp"
#include "grid/clusters.hpp"
#include "grid/medium.hpp"

namespace multirung {

class SealedRegions {
 public:
  struct Region {
    Triple first_cell;
    Index cells;
  };

  SealedRegions(const Medium& medium, const Team& team);
  /// For a medium that is known to have none.
  explicit SealedRegions(const Team& team) : team_(team) {}

  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }

  /// The runs of sealed cells in row (k, j).
  [[nodiscard]] std::span<const Run> runs(Index k, Index j) const {
    return regions_.empty() ? std::span<const Run>{} : runs_.of_row(k * n_[1] + j);
  }

  struct Total {
    double sum = 0;
    double mean = 0;
    double magnitude = 0;  ///< The sum of the absolute values.
  };

  /// A field's total over each region. `row(k, j, room)` gives a row of it, and may use `room`, a row's length.
  [[nodiscard]] Buffer<Total> totals(FunctionRef<const double*(Index, Index, double*)> row) const;

  /// Takes each region's mean from its cells in a row.
  void subtract_means(const Buffer<Total>& totals, Index k, Index j, double* row) const;

  /// Gives each region a mean of 0. `row(k, j)` is a row of the field.
  void remove_means(FunctionRef<double*(Index, Index)> row) const;

 private:
  Triple n_{};
  Team team_;
  std::vector<Region> regions_;
  Runs runs_;  ///< Numbered by region.
};

}  // namespace multirung
