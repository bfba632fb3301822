// Connected sets of cells, found a run at a time.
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

/// Cells that are not void are joined by open faces, and fixed cells by any.
enum class Members { not_void, fixed };

Runs find_runs(const Medium& medium, const Team& team, Members members = Members::not_void);

/// The same, with their clusters.
Runs find_clusters(const Medium& medium, const Team& team, Members members = Members::not_void);

}  // namespace multirung
