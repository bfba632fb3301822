// Connected sets of cells, found a run at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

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
  /// Calls `visit(run, begin, end)` for each run that shares cells with a segment, and counts those from its first.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each_in(const Segment& cells, const Visit& visit) const {
    const Index row = cells.first[0] * rows_in_plane + cells.first[1];
    const Index from = cells.first[2];
    const Index last = first[row + 1];
    Index run = first[row];
    for (Index beyond = last; from > 0 && run < beyond;) {
      const Index middle = (run + beyond) / 2;
      all[middle].end <= from ? run = middle + 1 : beyond = middle;
    }
    for (; run < last && all[run].begin < from + cells.count; ++run) {
      visit(run, larger<Index>(all[run].begin - from, 0), smaller(all[run].end - from, cells.count));
    }
  }

  [[nodiscard]] MULTIRUNG_KERNEL bool has_any_in_row(const Triple& cell) const {
    const Index row = cell[0] * rows_in_plane + cell[1];
    return first[row] < first[row + 1];
  }

  const Run* all = nullptr;
  const Index* first = nullptr;
  Index rows_in_plane = 0;
};

/// Runs, sorted by row.
struct Runs {
  [[nodiscard]] std::span<const Run> of_row(Index row) const {
    return {all.data() + first[row], all.data() + first[row + 1]};
  }

  std::vector<Run> all;
  std::vector<Index> first{0};  ///< For each row, and one past the last.
  /// Clusters are numbered in the order of their first runs.
  Index clusters = 0;
};

/// Cells that are not void are joined by open faces, and fixed cells by any.
enum class Members { not_void, fixed };

/// They are found on the host.
Runs find_runs(const Medium& anywhere, Members members = Members::not_void);

/// The same, with their clusters.
Runs find_clusters(const Medium& anywhere, Members members = Members::not_void);

/// Runs, kept where a medium's kernels can read them too.
class ShownRuns : public Runs {
 public:
  ShownRuns() = default;
  ShownRuns(Runs runs, const Medium& medium)
      : Runs(std::move(runs)),
        all_(medium.team().show<Run>(all)),
        first_(medium.team().show<Index>(first)),
        rows_in_plane_(medium.n[1]) {}

  [[nodiscard]] RunsView view() const { return {all_.data, first_.data, rows_in_plane_}; }

 private:
  Mirror<Run> all_;
  Mirror<Index> first_;
  Index rows_in_plane_ = 0;
};

}  // namespace multirung
