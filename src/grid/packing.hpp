// A mostly void grid, with only the cells that are not void numbered.
#pragma once

#include <optional>

#include "backend/traversal.hpp"
#include "graph/network.hpp"
#include "grid/cell_values.hpp"
#include "grid/clusters.hpp"

namespace multirung {

/// Where the values of a grid's cells lie in the vectors of a graph.
struct NodePlaces {
  /// Calls `visit(x, place)` for the numbered cells of a segment.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each_in(const Segment& cells, const Visit& visit) const {
    runs.for_each_in(cells, [&](Index run, Index begin, Index end) {
      const Index first_node = runs.all[run].cluster + cells.first[2] - runs.all[run].begin;
      for (Index x = begin; x < end; ++x) visit(x, place_of_node[first_node + x]);
    });
  }

  RunsView runs;
  const std::int32_t* place_of_node = nullptr;
};

class Packing {
 public:
  explicit Packing(const Medium& medium);

  /// Set if the medium is so empty that a graph of its cells costs less than the grid.
  static std::optional<Packing> if_it_pays(const Medium& medium);

  /// The medium's operator, divided by its scale. A fixed cell is a node with no links.
  [[nodiscard]] Network network(const Medium& medium) const;

  [[nodiscard]] NodePlaces places(const std::int32_t* place_of_node) const { return {runs_.view(), place_of_node}; }

  /// u += weight times the values of a graph's vector.
  void add(const std::int32_t* place_of_node, double weight, const float* vector, Iterate u) const;

  [[nodiscard]] const Traversal& traversal() const { return traversal_; }

 private:
  /// Each cell is a cluster of its own, and a run has the number of its first.
  Runs runs_;
  Index nodes_;
  Index cells_in_spans_ = 0;
  Traversal traversal_;
};

}  // namespace multirung
