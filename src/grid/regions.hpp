// Sealed regions: connected sets of free cells that touch no fixed cell, no conducting side and no c.
// A is singular on each, so its sources must sum to zero and its mean is ours to choose.
#pragma once

#include <vector>

#include "grid/cell_values.hpp"
#include "grid/medium.hpp"
#include "grid/shared_clusters.hpp"

namespace multirung {

/// Of a field over a region.
struct Total {
  void operator+=(const Total& part) {
    sum += part.sum;
    magnitude += part.magnitude;
  }

  double sum = 0;
  double mean = 0;
  double magnitude = 0;  ///< The sum of the absolute values.
};

/// Takes each region's mean from its cells among the values of a segment.
MULTIRUNG_KERNEL void subtract_means(const RunsView& sealed, const Total* totals, const Segment& cells,
                                     double* values) {
  sealed.for_each_in(cells, [&](Index run, Index begin, Index end) {
    const double mean = totals[sealed.all[run].cluster].mean;
    for (Index x = begin; x < end; ++x) values[x] -= mean;
  });
}

class SealedRegions {
 public:
  struct Region {
    void operator+=(const Region& part);

    Triple first_cell{};  ///< In the whole grid.
    Index cells = 0;
  };

  explicit SealedRegions(const Medium& medium);
  /// For a medium that is known to have none.
  explicit SealedRegions(Team team) : team_(std::move(team)) {}

  /// Of all ranks.
  [[nodiscard]] Index count() const { return count_; }
  /// Those with cells in this block, each with what it has in the others. One may be here as several parts.
  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }
  /// Their cells, numbered by region.
  [[nodiscard]] RunsView runs() const { return runs_.view(); }

  /// A field's total over each region, on the host. `field.read(segment)` gives its values. It is in region_totals.hpp.
  template <class Readable>
  [[nodiscard]] Buffer<Total> totals(const Readable& field) const;

  /// Gives each region a mean of 0.
  void remove_means(Iterate u) const;

 private:
  Triple n_{};
  Team team_;
  std::vector<Region> regions_;
  Index count_ = 0;
  Runs runs_;
  SharedClusters shared_;
  Mirror<Run> on_host_;
};

}  // namespace multirung
