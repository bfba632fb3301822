#include <limits>

#include "grid/stencil.hpp"
#include "multigrid/block_rows.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// What the cells of a vector of blocks add up to.
struct BlockSums {
  std::array<Floats, 3> faces{};
  std::array<Floats, 3> walls{};
  Floats mass{};

  Floats cells{};
  Floats inner_faces{};
  Floats strongest{};
  Floats weakest_inner = broadcast<Floats>(std::numeric_limits<float>::infinity());

  /// A block is surely in one piece if its inner faces are all strong, and are more than its cells could have with
  /// one of them cut off.
  [[nodiscard]] Ints doubtful(float share) const {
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
      const Floats inner = where(A.template active<Floats>(A.layout.after(cell, axis)), after);
      const Floats resistance = resistance_to_centre(inner);
      const Floats inner_before = A.template face<Floats>(A.layout.before(cell, axis), axis);
      sums.faces[axis] += in_series(before, resistance + resistance_to_centre(inner_before));
      if (any(wall > 0)) sums.walls[axis] += in_series(wall, resistance);
      sums.inner_faces += where(inner > 0, broadcast<Floats>(1.0F));
      sums.weakest_inner = inner > 0 ? smaller(inner, sums.weakest_inner) : sums.weakest_inner;
    }
  });
}

/// Stores a vector of blocks, and asks `split` about the doubtful ones.
class CoarseRow {
 public:
  CoarseRow(const GridOperator& C, const Blocks& blocks, float share, FunctionRef<bool(const Triple&)> split)
      : C_(C), layout_(C.layout()), to_(C.coarse()), pairs_(blocks.coarsens(2)), share_(share), split_(split) {}

  /// Moves to a row of blocks, and fills in its open part.
  MULTIRUNG_KERNEL void begin(Index k, Index j) {
    k_ = k;
    j_ = j;
    row_ = layout_.row(k, j);
    open_ = C_.traversal().span(k, j).open;
    const auto fill = [&](auto* field, float value) {
      for (Index i = open_.begin; field != nullptr && value != 0 && i < open_.end; i += float_lanes) {
        for (const int parity : {0, 1}) store(field + layout_.site(row_, parity, i).at, broadcast<Floats>(value));
      }
    };
    for (int axis = 0; axis < 3; ++axis) fill(to_.faces[axis], C_.open_space().g[axis]);
    fill(to_.masses, C_.open_space().mass);
  }

  /// Whether the fine cells at place i lie in open blocks.
  [[nodiscard]] bool is_open(Index i) const {
    const Index place = pairs_ ? i / 2 : i;
    return place >= open_.begin && place < open_.end;
  }

  MULTIRUNG_KERNEL void put(Index i, Index parity, const BlockSums& sums) {
    const auto store_field = [&](auto* field, Floats lanes) {
      if (pairs_) return store_in_order(layout_, field + row_, i, lanes);
      store(field + layout_.site(row_, parity, i).at, lanes);
    };
    // Along an axis of one cell nothing flows, and a flat grid counts that axis's walls as mass.
    for (int axis = 0; axis < 3; ++axis) {
      if (layout_.n[axis] > 1) store_field(to_.faces[axis], sums.faces[axis]);
      if (axis != 1 || !layout_.flat()) store_field(to_.walls[axis], sums.walls[axis]);
    }
    store_field(to_.masses, layout_.flat() ? sums.mass + sums.walls[1] : sums.mass);
    const Ints doubtful = sums.doubtful(share_);
    if (!any(doubtful)) return;
    for (int lane = 0; lane < float_lanes; ++lane) {
      if (doubtful[lane] != 0 && split_({k_, j_, pairs_ ? i + lane : 2 * (i + lane) + parity})) ++splits_;
    }
  }

  [[nodiscard]] Index splits() const { return splits_; }

 private:
  const GridOperator& C_;
  Layout layout_;
  VariableCoefficients<Brief> to_;
  bool pairs_;
  float share_;
  FunctionRef<bool(const Triple&)> split_;
  Index k_ = 0;
  Index j_ = 0;
  Index row_ = 0;
  Range open_;
  Index splits_ = 0;
};

template <class Stencil>
[[gnu::flatten]] Index coarsen_tile(const Stencil A, const Traversal& fine, const Blocks blocks, CoarseRow coarse,
                                    const Tile& tile) {
  for_each_block_row(fine, blocks, tile, [&](const BlockRow& rows) {
    const auto add_parity = [&](Index i, Index parity, BlockSums& sums) {
      for (int row = 0; row < rows.count; ++row) {
        const Triple is_second{rows.places[row][0] & 1, rows.places[row][1] & 1, parity};
        add_cells(A, blocks, A.layout.site(rows.starts[row], parity, i), is_second, sums);
      }
    };
    coarse.begin(rows.k, rows.j);
    for_each_place(rows.span, [&](Index i) {
      if (coarse.is_open(i)) return;
      BlockSums sums;
      add_parity(i, 0, sums);
      if (!blocks.coarsens(2)) coarse.put(i, 0, std::exchange(sums, {}));
      add_parity(i, 1, sums);
      coarse.put(i, 1, sums);
    });
  });
  return coarse.splits();
}

class Passes final : public CoarseningPasses {
  Index coarsen(const GridOperator& fine, const Blocks& blocks, GridOperator& coarse, float share,
                FunctionRef<bool(const Triple&)> split) const override {
    return static_cast<Index>(with_stencil(fine, [&](const auto& stencil) {
      return fine.traversal().run({}, [&](const Tile& tile) {
        return Sums{
            static_cast<double>(coarsen_tile(stencil, fine.traversal(), blocks, {coarse, blocks, share, split}, tile))};
      });
    })[0]);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const CoarseningPasses& compiled_for<CoarseningPasses, this_isa>() {
  static constexpr Passes passes;
  return passes;
}

}  // namespace multirung
