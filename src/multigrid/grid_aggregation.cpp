#include <algorithm>
#include <multirung/report.hpp>
#include <numeric>

#include "grid/stencil.hpp"
#include "multigrid/grid_aggregation.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"
#include "multigrid/splitter.hpp"

namespace multirung {
namespace {

/// Calls `visit(cell, corner)` for the cells of a block, where corner = 4 k + 2 j + x within it.
template <class Visit>
void for_each_cell(const Blocks& blocks, const Triple& block, const Visit& visit) {
  const Triple first{blocks.first(0, block[0]), blocks.first(1, block[1]), blocks.first(2, block[2])};
  const Triple last{blocks.last(0, block[0]), blocks.last(1, block[1]), blocks.last(2, block[2])};
  for (Index k = first[0]; k < last[0]; ++k) {
    for (Index j = first[1]; j < last[1]; ++j) {
      for (Index x = first[2]; x < last[2]; ++x) {
        visit(Triple{k, j, x}, static_cast<int>(4 * (k - first[0]) + 2 * (j - first[1]) + x - first[2]));
      }
    }
  }
}

template <class Stencil>
SplitBlock split(const Stencil& A, const Blocks& blocks, const Triple& block, Splitter& splitter) {
  std::array<int, 8> member_at{};
  std::array<Index, 8> sites{};
  member_at.fill(-1);
  int members = 0;
  splitter.clear();
  for_each_cell(blocks, block, [&](const Triple& cell, int corner) {
    const Site site = A.layout.site(cell);
    if (!A.template active<float>(site.at)) return;
    float strongest = 0;
    float ground = A.template mass<float>(site);
    for_each_axis<Stencil::flat>([&](int axis) {
      const float after = A.template face<float>(A.layout.after(site, axis), axis);
      strongest = std::max({strongest, A.template face<float>(site.at, axis), after});
      ground += A.template wall<float>(site, axis);
    });
    splitter.add(strongest, ground);
    member_at[corner] = members++;
    sites[corner] = site.at;
  });
  for (int corner = 1; corner < 8; ++corner) {
    for_each_axis<Stencil::flat>([&](int axis) {
      const int partner = corner & ~(4 >> axis);
      if (partner == corner || member_at[corner] < 0 || member_at[partner] < 0) return;
      splitter.link(member_at[partner], member_at[corner], A.template face<float>(sites[corner], axis));
    });
  }
  SplitBlock result{block, splitter.finish(), {}};
  for (int corner = 0; corner < 8; ++corner) {
    if (member_at[corner] >= 0) result.piece_of[corner] = static_cast<std::uint8_t>(splitter.piece(member_at[corner]));
  }
  return result;
}

/// Makes the nodes of blocks. What lies between two whole blocks is taken from the coarse grid, and only the rest is
/// worked out cell by cell.
template <class Stencil>
class NodeMaker {
 public:
  NodeMaker(const Stencil& A, const Blocks& blocks, const GridOperator& coarse, const Pieces& pieces,
            const Buffer<std::int32_t>& first_node)
      : A_(A), blocks_(blocks), coarse_(coarse), pieces_(pieces), first_node_(first_node) {}

  void make(const Triple& block, Node* nodes, LinkWriter& writer) const {
    const Index number = blocks_.number(block);
    const int count = first_node_[number + 1] - first_node_[number];
    for (int piece = 0; piece < count; ++piece) {
      Node& node = nodes[first_node_[number] + piece];
      node.colour = static_cast<std::int32_t>((block[0] + block[1] + block[2]) % 2);
      if (count == 1) {
        make_whole(block, node, writer);
      } else {
        make_piece(block, piece, node, writer);
      }
      writer.finish(node);
    }
  }

 private:
  void make_whole(const Triple& block, Node& node, LinkWriter& writer) const {
    const Layout& layout = coarse_.layout();
    const VariableCoefficients& C = coarse_.variable();
    const Site site = layout.site(block);
    node.mass = C.masses[site.at];
    for (int axis = 0; axis < 3; ++axis) {
      if (C.faces[axis] == nullptr) continue;
      node.wall += C.walls[axis][site.at];
      for (const Index direction : {-1, 1}) {
        const float g = C.faces[axis][direction < 0 ? site.at : layout.after(site, axis)];
        if (g == 0) continue;
        const Index other = blocks_.number(neighbour_of(block, axis, direction, blocks_.coarse));
        if (first_node_[other + 1] - first_node_[other] == 1) {
          writer.add_new(first_node_[other], g);
          continue;
        }
        const Index layer = direction < 0 ? blocks_.first(axis, block[axis]) : blocks_.last(axis, block[axis]) - 1;
        for_each_cell(blocks_, block, [&](const Triple& cell, int) {
          if (cell[axis] == layer) add_face(cell, axis, direction, writer);
        });
      }
    }
  }

  void make_piece(const Triple& block, int piece, Node& node, LinkWriter& writer) const {
    for_each_cell(blocks_, block, [&](const Triple& cell, int) {
      const Site site = A_.layout.site(cell);
      if (!A_.template active<float>(site.at) || pieces_.of(cell) != piece) return;
      node.mass += A_.template mass<float>(site);
      for_each_axis<Stencil::flat>([&](int axis) {
        if (const float wall = A_.template wall<float>(site, axis); wall > 0) {
          node.wall += in_series(wall, resistance(cell, axis));
        }
        add_face(cell, axis, -1, writer);
        add_face(cell, axis, 1, writer);
      });
    });
  }

  void add_face(const Triple& cell, int axis, Index direction, LinkWriter& writer) const {
    const Site site = A_.layout.site(cell);
    const float g = A_.template face<float>(direction < 0 ? site.at : A_.layout.after(site, axis), axis);
    if (g == 0) return;
    const Triple other = neighbour_of(cell, axis, direction, blocks_.fine);
    if (const std::int32_t to = node_of(other); to != node_of(cell)) {
      writer.add(to, in_series(g, resistance(cell, axis) + resistance(other, axis)));
    }
  }

  [[nodiscard]] std::int32_t node_of(const Triple& cell) const {
    return first_node_[blocks_.number(blocks_.block_of(cell))] + pieces_.of(cell);
  }

  [[nodiscard]] float resistance(Triple cell, int axis) const {
    cell[axis] |= 1;
    if (!blocks_.coarsens(axis) || cell[axis] == blocks_.fine[axis]) return 0;
    const Site second = A_.layout.site(cell);
    if (pieces_.of(cell) != pieces_.of(with(cell, axis, cell[axis] - 1))) return 0;
    return resistance_to_centre(A_.template face<float>(second.at, axis));
  }

  const Stencil& A_;
  const Blocks& blocks_;
  const GridOperator& coarse_;
  const Pieces& pieces_;
  const Buffer<std::int32_t>& first_node_;
};

/// For each block, and one past the last.
Buffer<std::int32_t> number_nodes(const Blocks& blocks, const CoarseGrid& coarse) {
  const Layout& layout = coarse.A.layout();
  Buffer<std::int32_t> first_node(blocks.count() + 1);
  coarse.A.traversal().team().share(layout.n[0] * layout.n[1], layout.n[2], [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const float* ground = coarse.A.variable().ground + layout.row(row / layout.n[1], row % layout.n[1]);
      for (Index x = 0; x < layout.n[2]; ++x) {
        first_node[row * layout.n[2] + x + 1] = ground[layout.site(0, x & 1, x / 2).at] > 0 ? 1 : 0;
      }
    }
  });
  for (const SplitBlock& split : coarse.splits) first_node[blocks.number(split.block) + 1] = split.pieces;
  std::partial_sum(first_node.data(), first_node.data() + first_node.size(), first_node.data());
  return first_node;
}

}  // namespace

CoarseGrid::CoarseGrid(const GridOperator& fine, const Blocks& blocks) : A(fine, blocks) {
  struct alignas(64) Worker {
    Splitter splitter;
    std::vector<SplitBlock> splits;
  };
  std::vector<Worker> workers(fine.traversal().team().size());
  with_stencil(fine, [&](const auto& stencil) {
    dispatch<GridCyclePasses>().coarsen(fine, blocks, A, [&](const Triple& block, int thread) {
      const SplitBlock result = split(stencil, blocks, block, workers[thread].splitter);
      if (result.pieces > 1) workers[thread].splits.push_back(result);
    });
  });
  A.finish();
  for (const Worker& worker : workers) splits.insert(splits.end(), worker.splits.begin(), worker.splits.end());
}

Pieces::Pieces(const Layout& fine, const Blocks& of_grid, const std::vector<SplitBlock>& splits)
    : blocks(of_grid),
      half(fine.half),
      words(blocks.coarse[0] * blocks.coarse[1] * half),
      first_layer(blocks.coarse[0] * blocks.coarse[1] + 1, 1) {
  for (const SplitBlock& split : splits) {
    for_each_cell(blocks, split.block, [&](const Triple& cell, int corner) {
      word(cell) |= split.piece_of[corner] << shift(cell[0], cell[1], cell[2] & 1);
    });
    Index& layers = first_layer[split.block[0] * blocks.coarse[1] + split.block[1]];
    layers = std::max<Index>(layers, split.pieces);
  }
  std::exclusive_scan(first_layer.begin(), first_layer.end(), first_layer.begin(), Index{0});
}

Aggregation aggregate(const GridOperator& fine, const Blocks& blocks, const CoarseGrid& coarse, const Pieces& pieces) {
  const Layout& layout = coarse.A.layout();
  if (pieces.first_layer.back() * layout.pitch >= Index{1} << 31) {
    throw TooLargeError("the grid's first coarse level passes the limit of 2^31 cells; crop or coarsen the grid");
  }
  const Buffer<std::int32_t> first_node = number_nodes(blocks, coarse);
  const Index nodes = first_node[blocks.count()];
  Buffer<std::int32_t> first_member(nodes + 1);
  std::iota(first_member.data(), first_member.data() + nodes + 1, 0);
  Buffer<std::int32_t> slots(nodes);
  // A split block has 24 outer faces and 12 inner ones, and each may add a link at both ends.
  const Index most_links = 6 * nodes + 72 * std::ssize(coarse.splits);
  Network network = with_stencil(fine, [&](const auto& stencil) {
    const NodeMaker maker(stencil, blocks, coarse.A, pieces, first_node);
    const auto make_row = [&](Index row, Node* all, LinkWriter& writer) {
      const Index k = row / layout.n[1];
      for (Index x = 0; x < layout.n[2]; ++x) {
        const std::int32_t* range = &first_node[row * layout.n[2] + x];
        if (range[0] == range[1]) continue;
        maker.make({k, row - k * layout.n[1], x}, all, writer);
        for (Index node = range[0], layer = pieces.first_layer[row]; node < range[1]; ++node, ++layer) {
          slots[node] = static_cast<std::int32_t>(layout.site(layer * layout.pitch, x & 1, x / 2).at);
        }
      }
    };
    return Network(nodes, most_links, layout.n[0] * layout.n[1], fine.traversal().team(), make_row);
  });
  return {std::move(network), std::move(first_member), std::move(slots)};
}

}  // namespace multirung
