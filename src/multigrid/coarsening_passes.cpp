#include "backend/vector_loops.hpp"
#include "grid/stencil.hpp"
#include "multigrid/block_rows.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"
#include "multigrid/splitter.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// What the cells of a vector of blocks add up to.
struct BlockSums {
  MULTIRUNG_KERNEL static BlockSums in(const OpenSpace& coarse) {
    BlockSums sums{.mass = broadcast<Floats>(coarse.mass)};
    for (int axis = 0; axis < 3; ++axis) sums.faces[axis] = broadcast<Floats>(coarse.g[axis]);
    return sums;
  }

  PerAxis<Floats> faces{};
  PerAxis<Floats> walls{};
  Floats mass{};

  Floats cells{};
  Floats inner_faces{};
  Floats strongest{};
  Floats weakest_inner = broadcast<Floats>(infinite<float>);

  /// A block is surely in one piece if its inner faces are all strong, and are more than its cells could have with
  /// one of them cut off.
  [[nodiscard]] MULTIRUNG_KERNEL Ints doubtful(float share) const {
    const Floats one = broadcast<Floats>(1.0F);
    const Floats most_if_cut = cells - 2 + where(cells >= 5, one) + where(cells >= 7, one) + where(cells >= 8, one);
    return (inner_faces <= most_if_cut) | (weakest_inner < share * strongest);
  }
};

/// `is_second[axis]` says whether the cells are the second of their blocks along that axis.
template <class Stencil>
MULTIRUNG_KERNEL void add_cells(const Stencil& A, const Blocks& blocks, Site cell, const Triple& is_second,
                                BlockSums& sums) {
  const auto active = A.template active<Floats>(cell.at);
  sums.cells += where(active, broadcast<Floats>(1.0F));
  sums.mass += where(active, A.template mass<Floats>(cell));
  for_each_axis<Stencil::flat>([&](int axis) {
    const Floats before = where(active, A.template face<Floats>(cell.at, axis));
    const Floats after = where(active, A.template face<Floats>(A.layout.after(cell, axis), axis));
    const Floats wall = where(active, A.template wall<Floats>(cell, axis));
    sums.strongest = larger(sums.strongest, larger(before, after));
    if (!blocks.coarsens(axis)) {
      sums.faces[axis] += before;
      sums.walls[axis] += wall;
    } else if (is_second[axis] != 0) {
      if (any(wall > 0)) sums.walls[axis] += in_series(wall, resistance_to_centre(before));
    } else {
      // A periodic ghost is not active, and is no partner.
      const Floats inner = where(A.template active<Floats>(A.layout.after(cell, axis), along(axis)), after);
      const Floats resistance = resistance_to_centre(inner);
      const Floats inner_before = A.template face<Floats>(A.layout.before(cell, axis), axis);
      sums.faces[axis] += in_series(before, resistance + resistance_to_centre(inner_before));
      if (any(wall > 0)) sums.walls[axis] += in_series(wall, resistance);
      sums.inner_faces += where(inner > 0, broadcast<Floats>(1.0F));
      sums.weakest_inner = choose(inner > 0, smaller(inner, sums.weakest_inner), sums.weakest_inner);
    }
  });
}

/// The grid that is being made.
struct Target {
  /// Fills in the open part of a row.
  MULTIRUNG_KERNEL void fill(Row row, Range open) const {
    const auto fill_field = [&](auto* field, float value) {
      for (Index i = open.begin; field != nullptr && value != 0 && i < open.end; i += float_lanes) {
        for (const int parity : {0, 1}) store(field + layout.site(row, parity, i).at, broadcast<Floats>(value));
      }
    };
    for (int axis = 0; axis < 3; ++axis) fill_field(to.faces[axis], open_space.g[axis]);
    fill_field(to.masses, open_space.mass);
  }

  /// The sums are those of the fine cells at place i: of one parity, or with `pairs` of both.
  MULTIRUNG_KERNEL void put(Row row, bool pairs, Index i, Index parity, const BlockSums& sums) const {
    const auto store_field = [&](auto* field, Floats lanes) {
      if (!is_worth_storing(lanes)) return;
      if (pairs) return store_in_order(field, row, i, lanes);
      store(field + layout.site(row, parity, i).at, lanes);
    };
    // Along an axis of one cell nothing flows, and a flat grid counts that axis's walls as mass.
    for_each_axis<false>([&](int axis) {
      if (layout.extends(axis)) store_field(to.faces[axis], sums.faces[axis]);
      if (axis != 1 || !layout.flat()) store_field(to.walls[axis], sums.walls[axis]);
    });
    store_field(to.masses, layout.flat() ? sums.mass + sums.walls[1] : sums.mass);
  }

  Layout layout;
  VariableCoefficients<Brief> to;
  OpenSpace open_space;
  const Span* spans;
};

/// Bit `step` times i is set if lane i is.
MULTIRUNG_KERNEL std::uint32_t bits_of(Ints mask, int step) {
  std::uint32_t bits = 0;
  if (!any(mask)) return bits;
  for (int lane = 0; lane < float_lanes; ++lane) bits |= (mask[lane] != 0 ? 1U : 0U) << (step * lane);
  return bits;
}

/// Looks at the blocks of a row whose bits are set, counting from `block`. Returns how many are in pieces.
template <class Stencil>
MULTIRUNG_KERNEL int split_blocks(const Stencil& A, const Pieces& pieces, float share, Triple block,
                                  std::uint32_t bits) {
  int count = 0;
  for (; bits != 0; bits >>= 1, ++block[2]) {
    const std::int32_t word = (bits & 1) != 0 ? split(A, {A.layout, pieces.blocks, block}, share) : 0;
    if (word == 0) continue;
    pieces.set(block, word);
    ++count;
  }
  return count;
}

/// Whether the blocks at place i are cubes that lie in open space.
template <class Stencil>
MULTIRUNG_KERNEL bool are_deep([[maybe_unused]] const Stencil& A, const BlockRow& rows, [[maybe_unused]] Index i) {
  bool all = looks_at_codes<Stencil> && rows.corners == 0b1111;
  if constexpr (looks_at_codes<Stencil>) {
    rows.for_each([&](Row row, Index, Index) {
      all = all && A.is_deep(A.layout.site(row, 0, i)) && A.is_deep(A.layout.site(row, 1, i));
    });
  }
  return all;
}

/// Returns how many blocks are split.
template <class Stencil>
MULTIRUNG_LOOP Sums coarsen_tile(const Stencil A, const Target coarse, const Pieces pieces, float share,
                                 const Tile& tile) {
  const Blocks& blocks = pieces.blocks;
  const bool pairs = blocks.coarsens(2);
  Sums splits{};
  for_each_block_row(A.layout, blocks, tile, [&](const BlockRow& rows, Span span) {
    const Row row = coarse.layout.row(rows.k, rows.j);
    const Range open = on_gpu ? Range{} : coarse.spans[rows.k * coarse.layout.n[1] + rows.j].open;
    coarse.fill(row, open);
    for_each_place(span, [&](Index i) {
      if (const Index place = pairs ? i / 2 : i; place >= open.begin && place < open.end) return;
      if (pairs && are_deep(A, rows, i)) return coarse.put(row, pairs, i, 0, BlockSums::in(coarse.open_space));
      BlockSums sums;
      std::uint32_t doubtful = 0;  // A bit for each block from the first on.
      const auto add_parity = [&](Index parity) {
        rows.for_each([&](Row start, Index plane, Index in_plane) {
          add_cells(A, blocks, A.layout.site(start, parity, i), {plane, in_plane, parity}, sums);
        });
        if (pairs && parity == 0) return;
        coarse.put(row, pairs, i, parity, sums);
        doubtful |= bits_of(sums.doubtful(share), pairs ? 1 : 2) << (pairs ? 0 : parity);
        sums = {};
      };
      add_parity(0);
      add_parity(1);
      splits[0] += split_blocks(A, pieces, share, {rows.k, rows.j, pairs ? i : 2 * i}, doubtful);
    });
  });
  return splits;
}

struct CompiledCoarseningPasses final : CoarseningPasses {
  Index coarsen(const GridOperator& fine, GridOperator& coarse, const Pieces& pieces, float share) const override {
    const Target target{coarse.layout(), coarse.coarse(), coarse.open_space(), coarse.traversal().spans()};
    return static_cast<Index>(with_stencil(fine, [&]<class Stencil>(const Stencil& stencil) {
      return run_chain(fine.traversal(), {}, [&](const Stage& stage) {
        return stage.run_on_blocks<coarsen_tile<Stencil>>(pieces.blocks.shift, stencil, target, pieces, share);
      });
    })[0]);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const CoarseningPasses& compiled_for<CoarseningPasses, this_isa>() {
  static constexpr CompiledCoarseningPasses passes;
  return passes;
}

}  // namespace multirung
