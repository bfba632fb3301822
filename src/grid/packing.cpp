#include "grid/packing.hpp"

#include <algorithm>
#include <limits>

#include "graph/districts.hpp"
#include "graph/ghosts.hpp"
#include "graph/make_network.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP void measure_runs(const Run* runs, Index* lengths, Index begin, Index end) {
  for (Index run = begin; run < end; ++run) lengths[run] = runs[run].end - runs[run].begin;
}

MULTIRUNG_LOOP void number_runs(const Index* first_node, Run* runs, Index begin, Index end) {
  for (Index run = begin; run < end; ++run) runs[run].cluster = first_node[run];
}

/// Returns how many there are.
Index number_cells(const Runs& runs, const Team& team) {
  const auto first_node = team.allocate_once<Index>(runs.size() + 1);
  over_range<measure_runs>(team, runs.size(), 1, runs.all.data(), first_node.data() + 1);
  const Index count = add_up(team, first_node);
  over_range<number_runs>(team, runs.size(), 1, first_node.data(), runs.all.data());
  return count;
}

/// Returns how many cells they cover.
MULTIRUNG_LOOP Sums span_runs(const RunsView runs, Span* spans, Index begin, Index end) {
  Index places = 0;
  for (Index row = begin; row < end; ++row) {
    const auto [first, last] = runs.of_row(row);
    spans[row] = {{first == last ? Range{} : Range::covering(first->begin, last[-1].end)}};
    places += spans[row].end - spans[row].begin;
  }
  return {2 * static_cast<double>(places)};
}

/// Follows the runs of a row, from a cell on.
class NodeCursor {
 public:
  NodeCursor() = default;
  MULTIRUNG_KERNEL NodeCursor(const RunsView& runs, const Triple& cell) : run_(runs.all + runs.find(cell)) {}

  /// The cell must have one.
  MULTIRUNG_KERNEL std::int32_t node_at(Index x) {
    while (run_->end <= x) ++run_;
    return static_cast<std::int32_t>(run_->cluster + x - run_->begin);
  }

 private:
  const Run* run_;
};

/// A maker, whose units are the runs.
struct CellNodes {
  /// For the rows before and after along axes 0 and 1.
  using Cursors = SmallArray<SmallArray<NodeCursor, 2>, 2>;

  [[nodiscard]] MULTIRUNG_KERNEL Index most_links(Index run) const {
    return 6 * Index{runs.all[run].end - runs.all[run].begin};
  }

  MULTIRUNG_KERNEL void write_districts(Index unit, std::int32_t* district_of) const {
    runs.for_each(unit, unit + 1, [&](Index run, Triple cell) {
      for (Index node = runs.all[run].cluster; cell[2] < runs.all[run].end; ++cell[2], ++node) {
        district_of[node] = districts.of(cell);
      }
    });
  }

  MULTIRUNG_KERNEL void write(Index begin, Index end, Node* nodes, LinkWriter& writer) const {
    Cursors beside;
    runs.for_each(begin, end, [&](Index run, Triple cell) {
      for (int side = 0; side < 4 && (run == begin || run == runs.first[runs.row_of(cell)]); ++side) {
        beside[side / 2][side % 2] = {runs, neighbour_of(cell, side / 2, side % 2 * 2 - 1, medium.n)};
      }
      for (Index node = runs.all[run].cluster; cell[2] < runs.all[run].end; ++cell[2], ++node) {
        if (medium.kind(cell) == free_cell) nodes[node] = make_node(cell, node, beside, writer);
      }
    });
  }

  MULTIRUNG_KERNEL Node make_node(const Triple& cell, Index number, Cursors& beside, LinkWriter& writer) const {
    const Index at = medium.box.at(cell);
    Node node{.colour = static_cast<std::int32_t>((cell[0] + cell[1] + cell[2]) & 1),
              .wall = static_cast<float>(per_scale * medium.side_conductance(cell)),
              .mass = static_cast<float>(per_scale * *medium.masses(cell))};
    const auto add_face = [&](int axis, Index direction) {
      const Index other = at + direction * medium.box.stride[axis];
      const auto g = static_cast<float>(per_scale * medium.conductance(axis, direction < 0 ? at : other));
      if (medium.kinds[other] == fixed_cell) {
        node.wall += g;
      } else if (g > 0 && beyond.is_crossed(cell, axis, direction)) {
        writer.add_if_positive(beyond.at(cell, axis, direction).ghost, g);
      } else if (g > 0) {
        const bool is_after = direction > 0;
        writer.add_if_positive(axis < 2 ? beside[axis][is_after].node_at(cell[2]) : in_row(cell, number, direction), g);
      }
    };
    const auto add_faces = [&](auto... axis) { ((add_face(axis, -1), add_face(axis, 1)), ...); };
    add_faces(Constant<0>{}, Constant<1>{}, Constant<2>{});
    writer.finish(node);
    return node;
  }

  /// The node of the cell before (-1) or after (+1), round the ends if need be.
  [[nodiscard]] MULTIRUNG_KERNEL std::int32_t in_row(const Triple& cell, Index number, Index direction) const {
    const Triple next = neighbour_of(cell, 2, direction, medium.n);
    if (next[2] == cell[2] + direction) return static_cast<std::int32_t>(number + direction);
    return NodeCursor(runs, next).node_at(next[2]);
  }

  MediumView medium;
  RunsView runs;
  Districts districts;
  Beyond<FarNode>::View beyond;
  double per_scale = 1 / medium.scale;
};

MULTIRUNG_LOOP void add_nodes(const NodePlaces& places, double weight, const float* vector, Iterate u,
                              const Segment& cells) {
  double* values = u.from(cells.first);
  places.for_each_in(cells, [=](Index x, Index place) { values[x] += weight * vector[place]; });
}

}  // namespace

std::optional<Packing> Packing::if_it_pays(const Medium& medium) {
  // A node costs this many times the time and the memory of a cell.
  constexpr Index node_cost = 8;
  const Index cells = medium.partition.whole_cells();
  if (!medium.has_void || node_cost * medium.count_free() > cells) return std::nullopt;
  Packing packing(medium);
  const Ranks& ranks = medium.team().ranks();
  // A grid spends no time outside its spans, but it does spend memory there.
  const Index grid_cost = std::min(cells, std::max(packing.cells_in_spans_, cells / 4));
  if (node_cost * ranks.total(packing.nodes_) > grid_cost) return std::nullopt;
  if (ranks.any(packing.nodes_ >= std::numeric_limits<std::int32_t>::max() / 2)) return std::nullopt;
  return packing;
}

Packing::Packing(const Medium& medium)
    : runs_(find_runs(medium)),
      nodes_(number_cells(runs_, medium.team())),
      traversal_(medium.partition, medium.team(), [&](Span* spans) {
        const Sums covered = over_range<span_runs>(medium.team(), runs_.view().rows, 1, runs_.view(), spans);
        cells_in_spans_ = static_cast<Index>(covered[0]);
      }) {}

void Packing::add(const std::int32_t* place_of_node, double weight, const float* vector, Iterate u) const {
  over_cells<add_nodes>(traversal_.team(), traversal_.layout().n, places(place_of_node), weight, vector, u);
}

Network Packing::network(const Medium& medium) const {
  const Ranks& ranks = medium.team().ranks();
  Beyond<FarNode> beyond;
  medium.partition.look_across(beyond, [&](Face, const Triple& cell) {
    if (medium.kind(cell) != free_cell) return FarNode{};
    return FarNode{Address::of(ranks.own(), NodeCursor(runs_.view(), cell).node_at(cell[2]))};
  });
  std::vector<Address> ghosts = number_ghosts(beyond, nodes_);
  const CellNodes maker{medium.view(), runs_.view(), {medium.n, nodes_}, beyond.view};
  Network network = make_network(maker, {nodes_, runs_.size(), 6 * nodes_, maker.districts.count()}, medium.team());
  network.connect(std::move(ghosts), ranks);
  return network;
}

}  // namespace multirung
