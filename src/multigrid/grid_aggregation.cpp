#include "multigrid/grid_aggregation.hpp"

#include <algorithm>
#include <multirung/report.hpp>
#include <numeric>

#include "grid/stencil.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"

namespace multirung {
namespace {

/// A coarse grid whose arrays are the host's.
struct Coarsened {
  const GridOperator& A;
  Pieces pieces;
  Index split_blocks;
};

/// Makes the nodes of blocks. What lies between two whole blocks is taken from the coarse grid, and only the rest is
/// worked out cell by cell.
template <class Stencil>
class NodeMaker {
 public:
  NodeMaker(const Stencil& A, const Coarsened& coarse, const Buffer<std::int32_t>& first_node)
      : A_(A),
        C_(coarse.A.coarse()),
        coarse_(coarse.A.layout()),
        pieces_(coarse.pieces),
        blocks_(pieces_.blocks),
        first_node_(first_node.data()) {}

  void make(const Triple& block, Node* nodes, LinkWriter& writer) const {
    const Index number = blocks_.number(block);
    const int count = first_node_[number + 1] - first_node_[number];
    for (int piece = 0; piece < count; ++piece) {
      Node& node = nodes[first_node_[number] + piece];
      node.colour = static_cast<std::int32_t>((block[0] + block[1] + block[2]) % 2);
      count == 1 ? make_whole(block, number, node, writer) : make_piece(view(block), piece, node, writer);
      writer.finish(node);
    }
  }

 private:
  struct View {
    [[nodiscard]] int piece(int corner) const { return word >> (4 * corner) & 7; }

    Triple block;
    Corners corners;
    std::int32_t word;
    std::int32_t first_node;
  };

  [[nodiscard]] View view(const Triple& block) const {
    return {block, {A_.layout, blocks_, block}, pieces_.of(block), first_node_[blocks_.number(block)]};
  }

  void make_whole(const Triple& block, Index number, Node& node, LinkWriter& writer) const {
    const Site site = coarse_.site(block);
    const Triple strides{coarse_.n[1] * coarse_.n[2], coarse_.n[2], 1};
    node.mass = C_.masses[site.at];
    for_each_axis<Stencil::flat>([&](auto axis) {
      if (C_.faces[axis] == nullptr) return;
      node.wall += C_.walls[axis][site.at];
      const auto link = [&](Index direction, Index face, bool wraps) {
        const auto g = load_coefficient<float>(C_.faces[axis] + face);
        const Index other = number + direction * (wraps ? 1 - coarse_.n[axis] : 1) * strides[axis];
        if (first_node_[other + 1] - first_node_[other] > 1 && g > 0) {
          link_across(view(block), 0, axis, direction, writer);
        } else {
          writer.add_if_positive(first_node_[other], g);
        }
      };
      link(-1, site.at, block[axis] == 0);
      link(1, coarse_.after(site, axis), block[axis] == coarse_.n[axis] - 1);
    });
  }

  void make_piece(const View& own, int piece, Node& node, LinkWriter& writer) const {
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
  void link_across(const View& own, int piece, int axis, Index direction, LinkWriter& writer) const {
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

  [[nodiscard]] float inner_face(const View& block, int corner, int axis) const {
    return A_.template face<float>(block.corners.site(corner | bit_of(axis)).at, axis);
  }

  [[nodiscard]] float resistance(const View& block, int corner, int axis) const {
    const bool has_partner =
        (block.corners.last() & bit_of(axis)) != 0 && block.piece(corner) == block.piece(corner ^ bit_of(axis));
    return has_partner ? resistance_to_centre(inner_face(block, corner, axis)) : 0;
  }

  const Stencil& A_;
  VariableCoefficients<Brief> C_;
  Layout coarse_;
  const Pieces& pieces_;
  Blocks blocks_;
  const std::int32_t* first_node_;
};

/// Returns the first node of each block, and one past the last. Writes the first layers.
Buffer<std::int32_t> number_nodes(const Coarsened& coarse, const Buffer<Index>& first_layer) {
  const Layout& layout = coarse.A.layout();
  Buffer<std::int32_t> first_node(layout.cells() + 1);
  coarse.A.team().share(coarse.pieces.rows(), layout.n[2], [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const Index k = row / layout.n[1];
      const Index j = row % layout.n[1];
      const Brief* ground = coarse.A.coarse().ground + layout.row(k, j);
      std::int32_t* counts = &first_node[row * layout.n[2] + 1];
      for (Index x = 0; x < layout.n[2]; ++x) {
        const std::int32_t word = coarse.pieces.of({k, j, x});
        counts[x] = word != 0 ? Pieces::count_in(word) : static_cast<int>(ground[layout.site(0, x & 1, x / 2).at] != 0);
      }
      first_layer[row + 1] = std::max(1, *std::max_element(counts, counts + layout.n[2]));
    }
  });
  std::partial_sum(first_node.data(), first_node.data() + first_node.size(), first_node.data());
  std::partial_sum(first_layer.data(), first_layer.data() + first_layer.size(), first_layer.data());
  return first_node;
}

[[noreturn]] void refuse_size() {
  throw TooLargeError("the grid's first coarse level passes the limit of 2^31 cells; crop or coarsen the grid");
}

PieceGraph make_graph(const GridOperator& fine, const Coarsened& coarse) {
  const Layout& layout = coarse.A.layout();
  const Pieces& pieces = coarse.pieces;
  Buffer<Index> first_layer(pieces.rows() + 1);
  if (pieces.rows() * layout.pitch + 7 * coarse.split_blocks >= Index{1} << 31) refuse_size();
  const Buffer<std::int32_t> first_node = number_nodes(coarse, first_layer);
  if (first_layer[pieces.rows()] * layout.pitch >= Index{1} << 31) refuse_size();
  const Index nodes = first_node[layout.cells()];
  Buffer<std::int32_t> first_member(nodes + 1);
  std::iota(first_member.data(), first_member.data() + nodes + 1, 0);
  Buffer<std::int32_t> slots(nodes);
  // A split block has 24 outer faces and 12 inner ones, and each may add a link at both ends.
  const Index most_links = 6 * nodes + 72 * coarse.split_blocks;
  Network network = with_stencil(fine, [&](const auto& stencil) {
    const NodeMaker maker(stencil, coarse, first_node);
    const auto make_rows = [&](Index begin, Index end, Node* all, LinkWriter& writer) {
      for (Index row = begin; row < end; ++row) {
        const Index k = row / layout.n[1];
        for (Index x = 0; x < layout.n[2]; ++x) {
          const std::int32_t* range = &first_node[row * layout.n[2] + x];
          if (range[0] == range[1]) continue;
          maker.make({k, row - k * layout.n[1], x}, all, writer);
          for (Index node = range[0], layer = first_layer[row]; node < range[1]; ++node, ++layer) {
            slots[node] = static_cast<std::int32_t>(layout.site(layer * layout.pitch, x & 1, x / 2).at);
          }
        }
      }
    };
    return Network(nodes, most_links, pieces.rows(), fine.team(), make_rows);
  });
  return {{std::move(network), std::move(first_member), std::move(slots)}, std::move(first_layer)};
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
  if (fine.team().device() == nullptr) return make_graph(fine, {coarse.A, coarse.pieces, coarse.split_blocks});
  const Buffer<std::int32_t> words = fine.team().copy_to_host(coarse.words);
  const Pieces pieces{coarse.pieces.blocks, coarse.pieces.half, words.data()};
  return make_graph(fine.copy_to_host(), {coarse.A.copy_to_host(), pieces, coarse.split_blocks});
}

}  // namespace multirung
