// The connected sets of cells that are not void, found a run at a time.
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
  Index cluster;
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

/// The runs of joined cells that are not void.
Runs find_runs(const Medium& medium, const Team& team);

/// The same, with their clusters.
Runs find_clusters(const Medium& medium, const Team& team);

}  // namespace multirung
