#include "multigrid/grid_aggregation.hpp"

#include <multirung/report.hpp>

#include "graph/districts.hpp"
#include "graph/ghosts.hpp"
#include "graph/make_network.hpp"
#include "graph/roots.hpp"
#include "grid/stencil.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"

namespace multirung {
namespace {

/// Calls `visit(block, number)` for blocks [begin, end) of a box.
template <class Visit>
MULTIRUNG_KERNEL void for_each_block(const Triple& box, Index begin, Index end, const Visit& visit) {
  for (Index number = begin, row = begin / box[2]; number < end; ++row) {
    const Index k = row / box[1];
    for (const Index last = smaller((row + 1) * box[2], end); number < last; ++number) {
      visit(Triple{k, row - k * box[1], number - row * box[2]}, number);
    }
  }
}

/// A maker, whose units are the blocks. What lies between two whole blocks is taken from the coarse grid, and only the
/// rest is worked out cell by cell.
template <class Stencil>
class NodeMaker {
 public:
  NodeMaker(const Stencil& A, const CoarseGrid& coarse, const std::int32_t* first_node, const Districts& districts)
      : A_(A),
        C_(coarse.A.coarse()),
        coarse_(coarse.A.layout()),
        pieces_(coarse.pieces),
        blocks_(pieces_.blocks),
        first_node_(first_node),
        districts_(districts) {}

  MULTIRUNG_KERNEL void write(Index begin, Index end, Node* nodes, LinkWriter& writer) const {
    for_each_block(coarse_.n, begin, end, [&](const Triple& block, Index number) {
      const int count = count_in(number);
      for (int piece = 0; piece < count; ++piece) {
        Node node{.colour = static_cast<std::int32_t>((coarse_.red_in(block[0], block[1]) + block[2]) & 1)};
        count == 1 ? make_whole(block, number, node, writer) : make_piece(view(block), piece, node, writer);
        writer.finish(node);
        nodes[first_node_[number] + piece] = node;
      }
    });
  }

  [[nodiscard]] MULTIRUNG_KERNEL Index most_links(Index number) const {
    const int own = count_in(number);
    if (own == 0) return 0;
    constexpr int faces_on_side = 4;
    int links = own * (own - 1);
    for_each_block(coarse_.n, number, number + 1, [&](const Triple& block, Index) {
      for_each_axis<Stencil::flat>([&](auto axis) {
        for (const Index direction : {-1, 1}) {
          const Index other = blocks_.number(neighbour_of(block, axis, direction, coarse_.n));
          links += smaller(own * larger(count_in(other), 1), int{faces_on_side});
        }
      });
    });
    return links;
  }

  MULTIRUNG_KERNEL void write_districts(Index number, std::int32_t* district_of) const {
    if (count_in(number) == 0) return;
    for_each_block(coarse_.n, number, number + 1, [&](const Triple& block, Index) {
      fill_values(district_of + first_node_[number], count_in(number), districts_.of(block));
    });
  }

  /// What the rank across a face is to know of a cell.
  [[nodiscard]] FarNode far_node(Face face, const Triple& cell, int rank) const {
    const View own = view(blocks_.block_of(cell));
    if (!A_.template active<float>(A_.layout.site(cell).at) || count_in(blocks_.number(own.block)) == 0) return {};
    int corner = 0;
    for (int axis = 0; axis < 3; ++axis) corner |= (cell[axis] & blocks_.shift[axis]) != 0 ? bit_of(axis) : 0;
    return {Address::of(rank, own.first_node + own.piece(corner)), resistance(own, corner, face.axis)};
  }

  Beyond<FarNode>::View beyond{};

 private:
  struct View {
    [[nodiscard]] MULTIRUNG_ANYWHERE int piece(int corner) const { return word >> (4 * corner) & 7; }

    Triple block;
    Corners corners;
    std::int32_t word;
    std::int32_t first_node;
  };

  [[nodiscard]] MULTIRUNG_KERNEL int count_in(Index block) const { return first_node_[block + 1] - first_node_[block]; }

  [[nodiscard]] MULTIRUNG_ANYWHERE View view(const Triple& block) const {
    return {block, {A_.layout, blocks_, block}, pieces_.of(block), first_node_[blocks_.number(block)]};
  }

  MULTIRUNG_ANYWHERE void make_whole(const Triple& block, Index number, Node& node, LinkWriter& writer) const {
    const Site site = coarse_.site(block);
    const Triple strides{coarse_.n[1] * coarse_.n[2], coarse_.n[2], 1};
    node.mass = C_.masses[site.at];
    for_each_axis<Stencil::flat>([&](auto axis) {
      if (C_.faces[axis] == nullptr) return;
      node.wall += C_.walls[axis][site.at];
      const auto link = [&](Index direction, Index face, bool wraps) {
        const auto g = load_coefficient<float>(C_.faces[axis] + face);
        const Index other = number + direction * (wraps ? 1 - coarse_.n[axis] : 1) * strides[axis];
        if (g > 0 && (count_in(other) > 1 || (wraps && coarse_.cut[axis]))) {
          link_across(view(block), 0, axis, direction, writer);
        } else {
          writer.add_if_positive(first_node_[other], g);
        }
      };
      link(-1, site.at, block[axis] == 0);
      link(1, coarse_.after(site, axis), block[axis] == coarse_.n[axis] - 1);
    });
  }

  MULTIRUNG_ANYWHERE void make_piece(const View& own, int piece, Node& node, LinkWriter& writer) const {
    own.corners.for_each(0, [&](int corner) {
      const Site site = own.corners.site(corner);
      if (own.piece(corner) != piece || !A_.template active<float>(site.at)) return;
      node.mass += A_.template mass<float>(site);
      for_each_axis<Stencil::flat>([&](int axis) {
        const float wall = A_.template wall<float>(site, axis);
        if (wall > 0) node.wall += in_series(wall, resistance(own, corner, axis));
        const int other = own.piece(corner ^ (bit_of(axis) & own.corners.last()));
        if (other != piece) writer.add(own.first_node + other, inner_face(own, corner, axis));
      });
    });
    for_each_axis<Stencil::flat>([&](int axis) {
      link_across(own, piece, axis, -1, writer);
      link_across(own, piece, axis, 1, writer);
    });
  }

  /// Links a piece to those of the block before (-1) or after (+1) it.
  MULTIRUNG_ANYWHERE void link_across(const View& own, int piece, int axis, Index direction, LinkWriter& writer) const {
    if (coarse_.cut[axis] && own.block[axis] == (direction < 0 ? 0 : coarse_.n[axis] - 1)) {
      return link_to_ghosts(own, piece, axis, direction, writer);
    }
    const View other = view(neighbour_of(own.block, axis, direction, coarse_.n));
    own.corners.for_each(bit_of(axis), [&](int line) {
      const int near = line | (direction > 0 ? own.corners.last() & bit_of(axis) : 0);
      const int far = line | (direction < 0 ? other.corners.last() & bit_of(axis) : 0);
      const std::int32_t to = other.first_node + other.piece(far);
      if (own.piece(near) != piece || to == own.first_node + piece) return;
      const float g =
          A_.template face<float>((direction < 0 ? own.corners.site(near) : other.corners.site(far)).at, axis);
      writer.add(to, in_series(g, resistance(own, near, axis) + resistance(other, far, axis)));
    });
  }

  MULTIRUNG_ANYWHERE void link_to_ghosts(const View& own, int piece, int axis, Index direction,
                                         LinkWriter& writer) const {
    own.corners.for_each(bit_of(axis), [&](int line) {
      const int near = line | (direction > 0 ? own.corners.last() & bit_of(axis) : 0);
      const auto along = [&](int other) {
        return blocks_.first(other, own.block[other]) + ((near & bit_of(other)) != 0 ? 1 : 0);
      };
      const Triple cell{along(0), along(1), along(2)};
      if (own.piece(near) != piece || !beyond.is_crossed(cell, axis, direction)) return;
      const FarNode& far = beyond.at(cell, axis, direction);
      if (!far.address.exists()) return;
      const Site site = own.corners.site(near);
      const float g = A_.template face<float>(direction < 0 ? site.at : A_.layout.after(site, axis), axis);
      writer.add(far.ghost, in_series(g, resistance(own, near, axis) + far.resistance));
    });
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE float inner_face(const View& block, int corner, int axis) const {
    return A_.template face<float>(block.corners.site(corner | bit_of(axis)).at, axis);
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE float resistance(const View& block, int corner, int axis) const {
    const bool has_partner =
        (block.corners.last() & bit_of(axis)) != 0 && block.piece(corner) == block.piece(corner ^ bit_of(axis));
    return has_partner ? resistance_to_centre(inner_face(block, corner, axis)) : 0;
  }

  Stencil A_;
  VariableCoefficients<Brief> C_;
  Layout coarse_;
  Pieces pieces_;
  Blocks blocks_;
  const std::int32_t* first_node_;
  Districts districts_;
};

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
      members[node] = static_cast<std::int32_t>(layout.site(layer * layout.pitch, x & 1, x / 2).at);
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
  require_fewer_than_2_31(rows * layout.pitch + 7 * coarse.split_blocks);
  const auto first_node = team.allocate_once<std::int32_t>(layout.cells() + 1);
  auto first_layer = team.allocate_once<Index>(rows + 1);
  over_cells<count_pieces>(team, layout.n, layout, coarse.A.coarse().ground, coarse.pieces, first_node.data() + 1);
  over_range<count_layers>(team, rows, layout.n[2], first_node.data() + 1, layout.n[2], first_layer.data() + 1);
  const Index nodes = add_up(team, first_node);
  const Index layers = add_up(team, first_layer);
  require_fewer_than_2_31(layers * layout.pitch);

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
