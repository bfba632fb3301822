// A mostly void grid, with only the cells that are not void numbered.
#pragma once

#include <optional>
#include <vector>

#include "backend/traversal.hpp"
#include "grid/clusters.hpp"
#include "sparse/network.hpp"

namespace multirung {

class Packing {
 public:
  Packing(const Medium& medium, const Team& team);

  /// Set if the medium is so empty that a graph of its cells costs less than the grid.
  static std::optional<Packing> if_it_pays(const Medium& medium, const Team& team);

  /// The medium's operator, divided by its scale. A fixed cell is a node with no links.
  [[nodiscard]] Network network(const Medium& medium) const;

  /// Calls `visit(x, node)` for the numbered cells of row (k, j).
  template <class Visit>
  void for_each_node(Index k, Index j, const Visit& visit) const {
    const Index row = k * traversal_.layout().n[1] + j;
    Index node = first_node_[row];
    for (const Run& run : runs_.of_row(row)) {
      for (Index x = run.begin; x < run.end; ++x) visit(x, node++);
    }
  }

  [[nodiscard]] const Traversal& traversal() const { return traversal_; }

 private:
  class Neighbourhood;

  Runs runs_;
  std::vector<Index> first_node_;  ///< For each row, and one past the last.
  Traversal traversal_;
};

}  // namespace multirung
