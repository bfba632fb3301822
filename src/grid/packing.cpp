#include "grid/packing.hpp"

#include <algorithm>
#include <limits>

namespace multirung {

std::optional<Packing> Packing::if_it_pays(const Medium& medium, const Team& team) {
  // A node costs this many times the time and the memory of a cell.
  constexpr Index node_cost = 8;
  const Index cells = medium.n[0] * medium.n[1] * medium.n[2];
  if (!medium.has_void || node_cost * medium.count_free(team) > cells) return std::nullopt;
  Packing packing(medium, team);
  const Index nodes = packing.first_node_.back();
  // A grid spends no time outside its spans, but it does spend memory there.
  const Index grid_cost = std::min(cells, std::max(packing.traversal_.work(), cells / 4));
  if (node_cost * nodes > grid_cost || nodes >= std::numeric_limits<std::int32_t>::max() / 2) return std::nullopt;
  return packing;
}

Packing::Packing(const Medium& medium, const Team& team)
    : runs_(find_runs(medium, team)), first_node_{0}, traversal_({medium.n, medium.periodic}, team) {
  for (Index row = 0; row < medium.n[0] * medium.n[1]; ++row) {
    Index node = first_node_.back();
    for (const Run& run : runs_.of_row(row)) node += run.end - run.begin;
    first_node_.push_back(node);
  }
  traversal_.narrow_to([&](Index row) {
    const auto runs = runs_.of_row(row);
    return runs.empty() ? Range{} : Range::covering(runs.front().begin, runs.back().end);
  });
}

Network Packing::network(const Medium& medium) const {
  const Triple& n = medium.n;
  const double per_scale = 1 / medium.scale;
  const auto make_plane = [&](Index k, Node* nodes, LinkWriter& writer) {
    // The node numbers of a row, and of the rows before and after it along axes 0 and 1.
    std::vector<std::int32_t> numbers(5 * n[2]);
    const auto number_of = [&](int axis, Index direction) {
      return &numbers[axis == 2 ? 0 : (1 + 2 * axis + (direction > 0 ? 1 : 0)) * n[2]];
    };
    const auto number_row = [&](const Triple& cell, std::int32_t* to) {
      for_each_node(cell[0], cell[1], [=](Index x, Index node) { to[x] = static_cast<std::int32_t>(node); });
    };
    for (Index j = 0; j < n[1]; ++j) {
      if (runs_.of_row(k * n[1] + j).empty()) continue;
      number_row({k, j, 0}, number_of(2, 0));
      for (const int axis : {0, 1}) {
        for (const Index direction : {-1, 1})
          number_row(neighbour_of({k, j, 0}, axis, direction, n), number_of(axis, direction));
      }
      for_each_node(k, j, [&](Index x, Index index) {
        const Triple cell{k, j, x};
        const Index at = medium.box.at(cell);
        if (medium.kinds[at] != free_cell) return;
        double wall = medium.side_conductance(cell);
        for (int axis = 0; axis < 3; ++axis) {
          for (const Index direction : {-1, 1}) {
            const Index other = at + direction * medium.box.stride[axis];
            const auto g = static_cast<float>(per_scale * medium.conductance(axis, std::max(at, other)));
            if (g == 0) continue;
            if (medium.kinds[other] == fixed_cell) {
              wall += g * medium.scale;
            } else {
              writer.add_new(number_of(axis, direction)[neighbour_of(cell, axis, direction, n)[2]], g);
            }
          }
        }
        Node& node = nodes[index];
        node.colour = static_cast<std::int32_t>((k + j + x) % 2);
        node.wall = static_cast<float>(per_scale * wall);
        node.mass = static_cast<float>(per_scale * medium.mass_row(k, j)[x]);
        writer.finish(node);
      });
    }
  };
  return {first_node_.back(), 6 * first_node_.back(), n[0], traversal_.team(), make_plane};
}

}  // namespace multirung
