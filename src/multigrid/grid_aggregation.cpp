#include "multigrid/grid_aggregation.hpp"

#include <multirung/report.hpp>

#include "graph/make_network.hpp"
#include "graph/roots.hpp"
#include "multigrid/node_maker.hpp"
#include "multigrid/passes.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP void count_pieces(const Layout& layout, const Brief* ground, const Pieces& pieces, std::int32_t* counts,
                                 const Segment& blocks) {
  counts += pieces.blocks.number(blocks.first);
  for (Index x = 0; x < blocks.count; ++x) {
    const std::int32_t word = pieces.of(blocks.cell(x));
    counts[x] = word != 0 ? Pieces::count_in(word) : static_cast<int>(ground[layout.site(blocks.cell(x)).at] != 0);
  }
}

MULTIRUNG_LOOP void count_layers(const std::int32_t* counts, Index length, Index* layers, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    std::int32_t most = 1;
    for (Index x = 0; x < length; ++x) most = larger(counts[row * length + x], most);
    layers[row] = most;
  }
}

/// Gives each node one member.
MULTIRUNG_LOOP void place_pieces(const Layout& layout, const std::int32_t* first_node, const Index* first_layer,
                                 std::int32_t* last_member, std::int32_t* members, const Segment& blocks) {
  const Index row = blocks.first[0] * layout.n[1] + blocks.first[1];
  for (Index x = blocks.first[2]; x < blocks.first[2] + blocks.count; ++x) {
    const std::int32_t* range = first_node + row * layout.n[2] + x;
    for (Index node = range[0], layer = first_layer[row]; node < range[1]; ++node, ++layer) {
      members[node] = static_cast<std::int32_t>(layer_row(layout, layer).half(x & 1) + x / 2);
      last_member[node] = static_cast<std::int32_t>(node + 1);
    }
  }
}

void require_fewer_than_2_31(Index places) {
  if (places < Index{1} << 31) return;
  throw TooLargeError("the grid's first coarse level passes the limit of 2^31 cells; crop or coarsen the grid");
}

}  // namespace

CoarseGrid::CoarseGrid(const GridOperator& fine, const Blocks& blocks)
    : A(fine, blocks),
      pieces{blocks, fine.layout().half},
      words(fine.team().allocate_once<std::int32_t>(pieces.size())) {
  pieces.words = words.data();
  // A mere pair of cells is a fair unknown even with a weaker face, and a graph of pairs would be large.
  const float share = blocks.axes() == 1 ? 0.05F : strong_share;
  split_blocks = dispatch<CoarseningPasses>(fine.team()).coarsen(fine, A, pieces, share);
  A.finish();
}

PieceGraph aggregate(const GridOperator& fine, const CoarseGrid& coarse) {
  const Team& team = fine.team();
  const Layout& layout = coarse.A.layout();
  const Index rows = coarse.pieces.rows();
  require_fewer_than_2_31(2 * rows * layout.half + 7 * coarse.split_blocks);
  const auto first_node = team.allocate_once<std::int32_t>(layout.cells() + 1);
  auto first_layer = team.allocate_once<Index>(rows + 1);
  over_cells<count_pieces>(team, layout.n, layout, coarse.A.coarse().ground, coarse.pieces, first_node.data() + 1);
  over_range<count_layers>(team, rows, layout.n[2], first_node.data() + 1, layout.n[2], first_layer.data() + 1);
  const Index nodes = add_up(team, first_node);
  const Index layers = add_up(team, first_layer);
  require_fewer_than_2_31(2 * layers * layout.half + 1);

  Groups members{team.allocate_once<std::int32_t>(nodes + 1), team.allocate_once<std::int32_t>(nodes)};
  over_cells<place_pieces>(team, layout.n, layout, first_node.data(), first_layer.data(), members.first.data() + 1,
                           members.items.data());
  const Districts districts(layout.n, nodes);
  Network network = with_stencil(fine, [&](const auto& stencil) {
    NodeMaker maker(stencil, coarse, first_node.data(), districts);
    Beyond<FarNode> beyond;
    fine.partition().look_across(
        beyond, [&](Face face, const Triple& cell) { return maker.far_node(face, cell, team.ranks().own()); });
    std::vector<Address> ghosts = number_ghosts(beyond, nodes);
    maker.beyond = beyond.view;
    // A split block has 24 outer faces and 12 inner ones, and each may add a link at both ends.
    const Index most_links = 6 * nodes + 72 * coarse.split_blocks + beyond.values.size();
    Network made = make_network(maker, {nodes, layout.cells(), most_links, districts.count()}, team);
    made.connect(std::move(ghosts), team.ranks());
    return made;
  });
  return {{std::move(network), std::move(members)}, std::move(first_layer), layers};
}

}  // namespace multirung
