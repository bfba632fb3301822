// The network whose nodes are the pieces of a grid's blocks.
#pragma once

#include "graph/districts.hpp"
#include "graph/ghosts.hpp"
#include "grid/stencil.hpp"
#include "multigrid/grid_aggregation.hpp"
#include "multigrid/series.hpp"

namespace multirung::inline MULTIRUNG_ISA {

static_assert(float_lanes == 4, "four lines of cells run through a block along an axis, and each takes a lane");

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

/// The links through one side of a block, from its nodes to others. Which exist is hard to predict, so there is no
/// branch on that.
struct Crossing {
  /// Adds each link to the first that joins the same nodes.
  [[nodiscard]] MULTIRUNG_KERNEL Crossing merged() const {
    Floats sums = g;
    Ints is_idle = from == to;
    const Ints none = broadcast<Ints>(-1);
    const auto compare = [&]<int gap>(Constant<gap>) {
      const Ints same = (from == shuffle<4, Every<gap>>(from, none)) & (to == shuffle<4, Every<gap>>(to, none));
      sums += where(same, shuffle<4, Every<gap>>(g, Floats{}));
      is_idle = is_idle | shuffle<4, Every<4 - gap>>(Ints{}, same);
    };
    compare(Constant<1>{});
    compare(Constant<2>{});
    compare(Constant<3>{});
    return {from, to, where(is_idle == 0, sums)};
  }

  MULTIRUNG_KERNEL void write(std::int32_t node, LinkWriter& writer) const {
    const Floats own = where(from == node, g);
    for (int line = 0; line < 4; ++line) writer.add_if_positive(to[line], own[line]);
  }

  Ints from;
  Ints to;
  Floats g;
};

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
      Node* own = nodes + first_node_[number];
      fill_values(own, count,
                  {.colour = static_cast<std::int32_t>((coarse_.red_in(block[0], block[1]) + block[2]) & 1)});
      if (count == 1) make_whole(block, number, *own, writer);
      if (count > 1) make_pieces(block, count, nodes, writer);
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
    const Triple block = blocks_.block_of(cell);
    if (!A_.template active<float>(A_.layout.site(cell).at) || count_in(blocks_.number(block)) == 0) return {};
    const auto is_second = [&](int axis) { return static_cast<int>(cell[axis] & blocks_.shift[axis]); };
    const int line = 2 * is_second(outer_of(face.axis)) + is_second(inner_of(face.axis));
    const Lines own = lines(view(block), face.axis);
    return {Address::of(rank, own.nodes[is_second(face.axis)][line]), own.resistance[line]};
  }

  Beyond<FarNode>::View beyond{};

 private:
  struct View {
    Corners corners;
    std::int32_t word;
    std::int32_t first_node;
  };

  /// Through a block along an axis. In one that is a cell long, a line's two ends are the same.
  struct Lines {
    SmallArray<Ints, 2> nodes;  ///< Of the first cell and the last.
    Floats inner_face;
    Floats resistance;  ///< From either cell's centre to that of its piece.
  };

  // The other two axes. Bit 1 of a line's number is its place along the outer, and bit 0 along the inner.
  MULTIRUNG_KERNEL static int outer_of(int axis) { return axis == 0 ? 1 : 0; }
  MULTIRUNG_KERNEL static int inner_of(int axis) { return axis == 2 ? 1 : 2; }
  MULTIRUNG_KERNEL static int first_corner(int line, int axis) {
    return (line >> 1) * bit_of(outer_of(axis)) + (line & 1) * bit_of(inner_of(axis));
  }

  /// A GPU's thread has too few registers for the work on several axes at once.
  template <class Visit>
  MULTIRUNG_KERNEL static void for_axes_in_turn(const Visit& visit) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
    for (int axis = 0; axis < 3; axis += Stencil::flat ? 2 : 1) visit(axis);
#else
    for_each_axis<Stencil::flat>(visit);
#endif
  }

  [[nodiscard]] MULTIRUNG_KERNEL int count_in(Index block) const { return first_node_[block + 1] - first_node_[block]; }

  [[nodiscard]] MULTIRUNG_KERNEL View view(const Triple& block) const {
    return {{A_.layout, blocks_, block}, pieces_.of(block), first_node_[blocks_.number(block)]};
  }

  /// The faces before the first (end 0) or the last (end 1) cell of each line. They are 0 in lines that the block
  /// lacks.
  [[nodiscard]] MULTIRUNG_KERNEL Floats faces(const Corners& corners, int axis, int end) const {
    const Ints lacking = lanes_of<Ints>([&](int line) { return first_corner(line, axis); }) & ~corners.last();
    return where(lacking == 0, lanes_of<Floats>([&](int line) {
                   return A_.template face<float>(corners.site(first_corner(line, axis) + end * bit_of(axis)).at, axis);
                 }));
  }

  [[nodiscard]] MULTIRUNG_KERNEL Lines lines(const View& block, int axis) const {
    const int second = block.corners.last() & bit_of(axis);
    const auto nodes_at = [&](int end) {
      const std::int32_t word = block.word >> (4 * end);
      return block.first_node + (lanes_of<Ints>([&](int line) { return word >> (4 * first_corner(line, axis)); }) & 7);
    };
    const Floats inner = second != 0 ? faces(block.corners, axis, 1) : Floats{};
    return {
        {nodes_at(0), nodes_at(second)}, inner, where(nodes_at(0) == nodes_at(second), resistance_to_centre(inner))};
  }

  /// To the block before (end 0) or after (end 1).
  [[nodiscard]] MULTIRUNG_KERNEL Crossing cross(const Triple& block, const View& own, const Lines& near, int axis,
                                                int end) const {
    if (!on_gpu && coarse_.cut[axis] && block[axis] == end * (coarse_.n[axis] - 1)) {
      return cross_cut(block, own.corners, near, axis, end);
    }
    const View other = view(neighbour_of(block, axis, 2 * end - 1, coarse_.n));
    const Lines far = lines(other, axis);
    const Floats g = faces(end == 0 ? own.corners : other.corners, axis, 0);
    return Crossing{near.nodes[end], far.nodes[1 - end], in_series(g, near.resistance + far.resistance)}.merged();
  }

  [[nodiscard]] MULTIRUNG_APART Crossing cross_cut(const Triple& block, const Corners& corners, const Lines& near,
                                                   int axis, int end) const {
    SmallArray<FarNode, 4> far{};
    SmallArray<float, 4> g{};
    for (int line = 0; line < 4; ++line) {
      const int corner = first_corner(line, axis) | (end * corners.last() & bit_of(axis));
      const auto along = [&](int each) { return blocks_.first(each, block[each]) + ((corner & bit_of(each)) != 0); };
      const Triple cell{along(0), along(1), along(2)};
      if ((corner & ~corners.last()) != 0 || !beyond.is_crossed(cell, axis, 2 * end - 1)) continue;
      far[line] = beyond.at(cell, axis, 2 * end - 1);
      if (!far[line].address.exists()) continue;
      const Site site = corners.site(corner);
      g[line] = in_series(A_.template face<float>(end == 0 ? site.at : A_.layout.after(site, axis), axis),
                          near.resistance[line] + far[line].resistance);
    }
    const Ints ghosts = lanes_of<Ints>([&](int line) { return far[line].ghost; });
    return Crossing{near.nodes[end], ghosts, lanes_of<Floats>([&](int line) { return g[line]; })}.merged();
  }

  MULTIRUNG_KERNEL void make_whole(const Triple& block, Index number, Node& node, LinkWriter& writer) const {
    const Site site = coarse_.site(block);
    const Triple strides{coarse_.n[1] * coarse_.n[2], coarse_.n[2], 1};
    float wall = 0;
    unsigned ragged_sides = 0;
    for_each_axis<Stencil::flat>([&](auto axis) {
      if (C_.faces[axis] == nullptr) return;
      wall += C_.walls[axis][site.at];
      const auto link = [&](int end, Index face, bool wraps) {
        const auto g = load_coefficient<float>(C_.faces[axis] + face);
        const Index other = number + (2 * end - 1) * (wraps ? 1 - coarse_.n[axis] : 1) * strides[axis];
        const bool is_split = count_in(other) > 1;
        const bool is_cut = wraps && coarse_.cut[axis];
        const bool is_ragged = (g > 0) & (is_split | is_cut);
        ragged_sides |= unsigned{is_ragged} << (2 * axis + end);
        writer.add_if({first_node_[other], g}, (g > 0) & !is_ragged);
      };
      link(0, site.at, block[axis] == 0);
      link(1, coarse_.after(site, axis), block[axis] == coarse_.n[axis] - 1);
    });
    if (ragged_sides != 0) link_ragged_sides(block, ragged_sides, writer);
    node.mass = C_.masses[site.at];
    node.wall = wall;
    writer.finish(node);
  }

  /// Bit 2 axis + end is set for each.
  MULTIRUNG_LOOP void link_ragged_sides(const Triple& block, unsigned sides, LinkWriter& writer) const {
    const View own = view(block);
    for_axes_in_turn([&](auto axis) {
      const unsigned ends = sides >> (2 * axis) & 3;
      if (ends == 0) return;
      const Lines near = lines(own, axis);
      if ((ends & 1) != 0) cross(block, own, near, axis, 0).write(own.first_node, writer);
      if ((ends & 2) != 0) cross(block, own, near, axis, 1).write(own.first_node, writer);
    });
  }

  MULTIRUNG_LOOP void make_pieces(const Triple& block, int count, Node* nodes, LinkWriter& writer) const {
    const View own = view(block);
    const std::int32_t first = own.first_node;
    SmallArray<SmallArray<float, 8>, 8> inner{};  // From a piece to those after it along any axis.
    SmallArray<Crossing, Stencil::flat ? 4 : 6> crossings;
    Crossing* next = crossings.begin();
    for_axes_in_turn([&](auto axis) {
      const Lines near = lines(own, axis);
      for (int line = 0; line < 4; ++line) {
        inner[near.nodes[0][line] - first][near.nodes[1][line] - first] += near.inner_face[line];
      }
      *next++ = cross(block, own, near, axis, 0);
      *next++ = cross(block, own, near, axis, 1);
      if (C_.walls[axis] == nullptr || C_.walls[axis][coarse_.site(block).at] > 0) add_walls(own, near, axis, nodes);
    });
    own.corners.for_each(0, [&](int corner) {
      const Site site = own.corners.site(corner);
      nodes[first + (own.word >> (4 * corner) & 7)].mass +=
          where(A_.template active<float>(site.at), A_.template mass<float>(site));
    });
    for (int piece = 0; piece < count; ++piece) {
      inner[piece][piece] = 0;
      for (int other = 0; other < count; ++other) {
        writer.add_if_positive(first + other, inner[piece][other] + inner[other][piece]);
      }
      for (const Crossing& crossing : crossings) crossing.write(first + piece, writer);
      writer.finish(nodes[first + piece]);
    }
  }

  MULTIRUNG_APART void add_walls(const View& own, const Lines& near, int axis, Node* nodes) const {
    for (int line = 0; line < 4; ++line) {
      for (int end = 0; end < 2; ++end) {
        const int corner = first_corner(line, axis) + end * bit_of(axis);
        const Site site = own.corners.site(corner);
        if ((corner & ~own.corners.last()) != 0 || !A_.template active<float>(site.at)) continue;
        nodes[near.nodes[end][line]].wall += in_series(A_.template wall<float>(site, axis), near.resistance[line]);
      }
    }
  }

  Stencil A_;
  VariableCoefficients<Brief> C_;
  Layout coarse_;
  Pieces pieces_;
  Blocks blocks_;
  const std::int32_t* first_node_;
  Districts districts_;
};

}  // namespace multirung::inline MULTIRUNG_ISA
