#include "grid/packing.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "backend/loops.hpp"

namespace multirung {
namespace {

Runs number_cells(Runs runs) {
  for (Run& run : runs.all) run.cluster = std::exchange(runs.clusters, runs.clusters + run.end - run.begin);
  return runs;
}

MULTIRUNG_LOOP void add_nodes(const NodePlaces& places, double weight, const float* vector, Iterate u,
                              const Segment& cells) {
  double* values = u.from(cells.first);
  places.for_each_in(cells, [=](Index x, Index place) { values[x] += weight * vector[place]; });
}

}  // namespace

std::optional<Packing> Packing::if_it_pays(const Medium& medium) {
  // A node costs this many times the time and the memory of a cell.
  constexpr Index node_cost = 8;
  const Index cells = medium.n[0] * medium.n[1] * medium.n[2];
  if (!medium.has_void || node_cost * medium.count_free() > cells) return std::nullopt;
  Packing packing(medium);
  const Index nodes = packing.runs_.clusters;
  Index in_spans = 0;
  for (Index row = 0; row < medium.n[0] * medium.n[1]; ++row) {
    const Range span = packing.range_of(row);
    in_spans += 2 * Index{span.end - span.begin};
  }
  // A grid spends no time outside its spans, but it does spend memory there.
  const Index grid_cost = std::min(cells, std::max(in_spans, cells / 4));
  if (node_cost * nodes > grid_cost || nodes >= std::numeric_limits<std::int32_t>::max() / 2) return std::nullopt;
  return packing;
}

Packing::Packing(const Medium& medium)
    : runs_(number_cells(find_runs(medium)), medium),
      traversal_({medium.n, medium.periodic}, medium.team(), [&](Index row) { return range_of(row); }) {}

Range Packing::range_of(Index row) const {
  const auto runs = runs_.of_row(row);
  return runs.empty() ? Range{} : Range::covering(runs.front().begin, runs.back().end);
}

void Packing::add(const std::int32_t* place_of_node, double weight, const float* vector, Iterate u) const {
  over_cells<add_nodes>(traversal_.team(), traversal_.layout().n, places(place_of_node), weight, vector, u);
}

/// The node numbers of a row, and of the rows before and after it along axes 0 and 1.
class Packing::Neighbourhood {
 public:
  explicit Neighbourhood(const Triple& extents) : n_(extents), numbers_(5 * n_[2]) {}

  void move_to(const Packing& packing, const Triple& row) {
    const auto number = [&](const Triple& cell, std::int32_t* to) {
      packing.for_each_node(cell[0], cell[1], [=](Index x, Index node) { to[x] = static_cast<std::int32_t>(node); });
    };
    number(row, numbers_.data());
    for (const int axis : {0, 1}) {
      for (const Index direction : {-1, 1})
        number(neighbour_of(row, axis, direction, n_), &numbers_[start(axis, direction)]);
    }
  }

  /// It means nothing if that neighbour is void.
  [[nodiscard]] std::int32_t beside(const Triple& cell, int axis, Index direction) const {
    return numbers_[axis == 2 ? neighbour_of(cell, 2, direction, n_)[2] : start(axis, direction) + cell[2]];
  }

 private:
  [[nodiscard]] Index start(int axis, Index direction) const {
    return (1 + 2 * axis + (direction > 0 ? 1 : 0)) * n_[2];
  }

  Triple n_;
  std::vector<std::int32_t> numbers_;
};

Network Packing::network(const Medium& anywhere) const {
  const Medium& medium = anywhere.on_host();
  const Triple& n = medium.n;
  const double per_scale = 1 / medium.scale;
  const auto make_node = [&](const Triple& cell, const Neighbourhood& numbers, Node& node, LinkWriter& writer) {
    const Index at = medium.box.at(cell);
    if (medium.kinds[at] != free_cell) return;
    node.colour = static_cast<std::int32_t>((cell[0] + cell[1] + cell[2]) % 2);
    node.wall = static_cast<float>(per_scale * medium.side_conductance(cell));
    node.mass = static_cast<float>(per_scale * *medium.masses(cell));
    const auto add_face = [&](auto axis, Index direction) {
      const Index other = at + direction * medium.box.stride[axis];
      const auto g = static_cast<float>(per_scale * medium.conductance(axis, direction < 0 ? at : other));
      if (medium.kinds[other] == fixed_cell) {
        node.wall += g;
      } else {
        writer.add_if_positive(numbers.beside(cell, axis, direction), g);
      }
    };
    const auto add_faces = [&](auto... axis) { ((add_face(axis, -1), add_face(axis, 1)), ...); };
    add_faces(Constant<0>{}, Constant<1>{}, Constant<2>{});
    writer.finish(node);
  };
  const auto make_rows = [&](Index begin, Index end, Node* nodes, LinkWriter& writer) {
    Neighbourhood numbers(n);
    for (Index row = begin; row < end; ++row) {
      if (runs_.of_row(row).empty()) continue;
      const Index k = row / n[1];
      const Index j = row % n[1];
      numbers.move_to(*this, {k, j, 0});
      for_each_node(k, j, [&](Index x, Index node) { make_node({k, j, x}, numbers, nodes[node], writer); });
    }
  };
  return {runs_.clusters, 6 * runs_.clusters, n[0] * n[1], medium.team(), make_rows};
}

}  // namespace multirung
