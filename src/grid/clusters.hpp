// Connected sets of cells, found a run at a time.
#pragma once

#include <cstdint>

#include "grid/medium.hpp"

namespace multirung {

/// Cells [begin, end) of one row.
struct Run {
  std::int32_t begin;
  std::int32_t end;
  Index cluster;
};

/// Runs, as kernels see them.
struct RunsView {
  [[nodiscard]] MULTIRUNG_KERNEL Index row_of(const Triple& cell) const { return cell[0] * rows_in_plane + cell[1]; }
  [[nodiscard]] MULTIRUNG_KERNEL Slice<const Run> of_row(Index row) const {
    return {all + first[row], all + first[row + 1]};
  }

  /// The first run of a cell's row that ends after it, or else the first of the next row.
  [[nodiscard]] MULTIRUNG_KERNEL Index find(const Triple& cell) const {
    Index run = first[row_of(cell)];
    for (Index beyond = first[row_of(cell) + 1]; cell[2] > 0 && run < beyond;) {
      const Index middle = (run + beyond) / 2;
      all[middle].end <= cell[2] ? run = middle + 1 : beyond = middle;
    }
    return run;
  }

  /// Calls `visit(run, begin, end)` for each run that shares cells with a segment, and counts those from its first.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each_in(const Segment& cells, const Visit& visit) const {
    const Index from = cells.first[2];
    const Index last = first[row_of(cells.first) + 1];
    for (Index run = find(cells.first); run < last && all[run].begin < from + cells.count; ++run) {
      visit(run, larger<Index>(all[run].begin - from, 0), smaller(all[run].end - from, cells.count));
    }
  }

  /// Calls `visit(run, cell)` for runs [begin, end), with their first cells.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each(Index begin, Index end, const Visit& visit) const {
    Index row = 0;
    for (Index beyond = rows; row + 1 < beyond;) {
      const Index middle = (row + beyond) / 2;
      first[middle] <= begin ? row = middle : beyond = middle;
    }
    for (Index run = begin; run < end; ++row) {
      const Index k = row / rows_in_plane;
      const Index j = row - k * rows_in_plane;
      for (const Index last = smaller(first[row + 1], end); run < last; ++run) visit(run, Triple{k, j, all[run].begin});
    }
  }

  [[nodiscard]] MULTIRUNG_KERNEL bool has_any_in_row(const Triple& cell) const {
    return first[row_of(cell)] < first[row_of(cell) + 1];
  }

  const Run* all = nullptr;
  const Index* first = nullptr;
  Index rows = 0;
  Index rows_in_plane = 0;
};

/// A run costs about as much as this many cells.
constexpr Index cells_per_run = 16;

/// Runs, sorted by row, in a team's memory.
struct Runs {
  [[nodiscard]] Index size() const { return all.size(); }
  [[nodiscard]] RunsView view() const { return {all.data(), first.data(), first.size() - 1, rows_in_plane}; }

  Buffer<Run> all;
  Buffer<Index> first;  ///< For each row, and one past the last.
  Index rows_in_plane = 0;
};

/// Cells that are not void are joined by open faces, and fixed cells by any.
enum class Members { not_void, fixed };

Runs find_runs(const Medium& medium, Members members = Members::not_void);

/// The same, with their clusters. A cluster has the number of its first run.
Runs find_clusters(const Medium& medium, Members members = Members::not_void);

}  // namespace multirung
