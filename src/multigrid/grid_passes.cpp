#include <limits>

#include "grid/stencil.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"
#include "multigrid/splitter.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Calls `visit(site)` for each vector of cells of one colour in a tile.
template <class Visit>
MULTIRUNG_KERNEL void for_each_of_colour(const Layout& layout, const Tile& tile, Index colour, const Visit& visit) {
  for_each_row(layout, tile, [&, k = tile.k](Index row, Index j, Span span) {
    const Site first = layout.site(row, (k + j + colour) & 1, 0);
    for (Index i = span.begin; i < span.end; i += float_lanes) visit(Site{first.at + i, first.west + i});
  });
}

/// The first half-sweep, from u = 0.
template <class Stencil>
[[gnu::flatten]] void start_tile(const Stencil A, LevelVectors v, float omega, const Tile& tile) {
  for_each_of_colour(A.layout, tile, 0, [&](Site cell) {
    const Floats change = omega * load<Floats>(v.f + cell.at) / A.template diagonal<Floats>(cell);
    store(v.u + cell.at, where(A.template active<Floats>(cell.at), change));
  });
  for_each_of_colour(A.layout, tile, 1, [&](Site cell) { store(v.u + cell.at, Floats{}); });
}

template <class Stencil>
[[gnu::flatten]] void relax_tile(const Stencil A, LevelVectors v, float omega, Index colour, const Tile& tile) {
  for_each_of_colour(A.layout, tile, colour, [&](Site cell) {
    const Floats residual = A.template residual<Floats>(v.f, v.u, cell);
    const Floats relaxed = load<Floats>(v.u + cell.at) + residual * (omega / A.template diagonal<Floats>(cell));
    store(v.u + cell.at, where(A.template active<Floats>(cell.at), relaxed));
  });
}

/// The up to four fine rows of a row of blocks.
struct BlockRow {
  BlockRow(const Traversal& fine, const Blocks& blocks, Index block_k, Index block_j) : k(block_k), j(block_j) {
    for (Index fine_k = blocks.first(0, k); fine_k < blocks.last(0, k); ++fine_k) {
      for (Index fine_j = blocks.first(1, j); fine_j < blocks.last(1, j); ++fine_j) {
        const Span own = fine.span(fine_k, fine_j);
        if (own.begin == own.end) continue;
        span = count == 0 ? own : Span{smaller(span.begin, own.begin), larger(span.end, own.end)};
        places[count] = {fine_k, fine_j, 0};
        starts[count++] = fine.layout().row(fine_k, fine_j);
      }
    }
  }

  Index k;
  Index j;
  int count = 0;
  Span span;
  std::array<Index, 4> starts;
  std::array<Triple, 4> places;
};

/// Visits the rows of blocks whose first fine row is in the tile.
template <class Visit>
MULTIRUNG_KERNEL void for_each_block_row(const Traversal& fine, const Blocks& blocks, const Tile& tile,
                                         const Visit& visit) {
  const Triple block = blocks.block_of({tile.k, tile.first + blocks.shift[1], 0});
  if (blocks.first(0, block[0]) != tile.k) return;
  for (Index j = block[1]; blocks.first(1, j) < tile.last; ++j) visit(BlockRow(fine, blocks, block[0], j));
}

/// Stores the values of the even and the odd cells from 2 i on, added in pairs if rows are coarsened.
MULTIRUNG_KERNEL void store_blocks(const Layout& coarse, bool pairs, float* row, Index i, Floats even, Floats odd) {
  if (pairs) return store_in_order(coarse, row, i, even + odd);
  store(row + coarse.site(0, 0, i).at, even);
  store(row + coarse.site(0, 1, i).at, odd);
}

MULTIRUNG_KERNEL Ints piece_of(const Pieces& pieces, const Triple& row, Index parity, Index i) {
  return load<Ints>(&pieces.word(row) + i) >> pieces.shift(row[0], row[1], parity) & 7;
}

template <class Stencil>
[[gnu::flatten]] void restrict_tile(const Stencil A, const Traversal& fine, LevelVectors v, const Transfer& transfer,
                                    const Tile& tile) {
  const Layout coarse = transfer.coarse;
  const bool pairs = transfer.blocks.coarsens(2);
  const auto residual = [&](Site cell) {
    return where(A.template active<Floats>(cell.at), A.template residual<Floats>(v.f, v.u, cell));
  };
  for_each_block_row(fine, transfer.blocks, tile, [&](const BlockRow& rows) {
    float* to = transfer.residual + transfer.row(rows.k, rows.j);
    const int layers = transfer.layers(rows.k, rows.j);
    for (Index i = rows.span.begin; i < rows.span.end; i += float_lanes) {
      std::array<std::array<Floats, 2>, 4> residuals;
      std::array<Floats, 2> sums{};
      for (int row = 0; row < rows.count; ++row) {
        sums[0] += residuals[row][0] = residual(A.layout.site(rows.starts[row], 0, i));
        sums[1] += residuals[row][1] = residual(A.layout.site(rows.starts[row], 1, i));
      }
      if (layers == 1) {
        store_blocks(coarse, pairs, to, i, sums[0], sums[1]);
        continue;
      }
      for (int piece = 0; piece < layers; ++piece) {
        sums = {};
        for (int row = 0; row < rows.count; ++row) {
          for (const int parity : {0, 1}) {
            sums[parity] += where(piece_of(*transfer.pieces, rows.places[row], parity, i) == piece, residuals[row][parity]);
          }
        }
        store_blocks(coarse, pairs, to + piece * coarse.pitch, i, sums[0], sums[1]);
      }
    }
  });
}

template <class Stencil>
[[gnu::flatten]] void correct_tile(const Stencil A, float* u, float weight, const Transfer& transfer, const Tile& tile) {
  const Layout coarse = transfer.coarse;
  const bool pairs = transfer.blocks.coarsens(2);
  for_each_row(A.layout, tile, [&](Index row, Index j, Span span) {
    const Triple block = transfer.blocks.block_of({tile.k, j, 0});
    const float* from = transfer.correction + transfer.row(block[0], block[1]);
    const int layers = transfer.layers(block[0], block[1]);
    for (Index i = span.begin; i < span.end; i += float_lanes) {
      const auto of_piece = [&](int piece, int parity) {
        const float* layer = from + piece * coarse.pitch;
        return pairs ? load_in_order(coarse, layer, i) : load<Floats>(layer + coarse.site(0, parity, i).at);
      };
      const std::array first{of_piece(0, 0), of_piece(0, 1)};
      for (const int parity : {0, 1}) {
        const Index at = A.layout.site(row, parity, i).at;
        Floats correction = first[parity];
        for (int piece = 1; piece < layers; ++piece) {
          correction = piece_of(*transfer.pieces, {tile.k, j, 0}, parity, i) == piece ? of_piece(piece, parity) : correction;
        }
        store(u + at, where(A.template active<Floats>(at), load<Floats>(u + at) + weight * correction));
      }
    }
  });
}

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
  [[nodiscard]] Ints doubtful() const {
    const Floats one = broadcast<Floats>(1.0F);
    const Floats most_if_cut = cells - 2 + where(cells >= 5, one) + where(cells >= 7, one) + where(cells >= 8, one);
    return (inner_faces <= most_if_cut) | (weakest_inner < strong_share * strongest);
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

template <class Stencil>
[[gnu::flatten]] void coarsen_tile(const Stencil A, const Traversal& fine, const Blocks blocks, const GridOperator& C,
                                   FunctionRef<void(const Triple&, int)> doubt, const Tile& tile) {
  const Layout coarse = C.layout();
  const VariableCoefficients to = C.variable();
  const bool pairs = blocks.coarsens(2);
  for_each_block_row(fine, blocks, tile, [&](const BlockRow& rows) {
    const Index coarse_row = coarse.row(rows.k, rows.j);
    const auto add_parity = [&](Index i, Index parity, BlockSums& sums) {
      for (int row = 0; row < rows.count; ++row) {
        const Triple is_second{rows.places[row][0] & 1, rows.places[row][1] & 1, parity};
        add_cells(A, blocks, A.layout.site(rows.starts[row], parity, i), is_second, sums);
      }
    };
    const auto put = [&](Index i, Index parity, BlockSums& sums) {
      const auto store_field = [&](float* field, Floats lanes) {
        if (pairs) return store_in_order(coarse, field + coarse_row, i, lanes);
        store(field + coarse.site(coarse_row, parity, i).at, lanes);
      };
      // Along an axis of one cell nothing flows, and a flat grid counts that axis's walls as mass.
      for (int axis = 0; axis < 3; ++axis) {
        if (coarse.n[axis] > 1) store_field(to.faces[axis], sums.faces[axis]);
        if (axis != 1 || !coarse.flat()) store_field(to.walls[axis], sums.walls[axis]);
      }
      store_field(to.masses, coarse.flat() ? sums.mass + sums.walls[1] : sums.mass);
      const Ints doubtful = sums.doubtful();
      if (!any(doubtful)) return;
      for (int lane = 0; lane < float_lanes; ++lane) {
        if (doubtful[lane] != 0) doubt({rows.k, rows.j, pairs ? i + lane : 2 * (i + lane) + parity}, tile.thread);
      }
    };
    for (Index i = rows.span.begin; i < rows.span.end; i += float_lanes) {
      BlockSums sums;
      add_parity(i, 0, sums);
      if (!pairs) {
        put(i, 0, sums);
        sums = {};
      }
      add_parity(i, 1, sums);
      put(i, 1, sums);
    }
  });
}

class Passes final : public GridCyclePasses {
  template <class Kernel>
  static void run(const GridOperator& A, const Chain& chain, const Kernel& kernel) {
    with_stencil(A, [&](const auto& stencil) {
      A.traversal().run(chain, [&](const Tile& tile) {
        kernel(stencil, tile);
        return Sums{};
      });
    });
  }

  void coarsen(const GridOperator& fine, const Blocks& blocks, GridOperator& coarse,
               FunctionRef<void(const Triple&, int)> doubt) const override {
    run(fine, {}, [&](const auto& stencil, const Tile& tile) {
      coarsen_tile(stencil, fine.traversal(), blocks, coarse, doubt, tile);
    });
  }

  void descend(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights,
               const Transfer* transfer) const override {
    const int sweeps = static_cast<int>(weights.before.size());
    // The restriction of a block reads the neighbours of its second plane and row.
    const Chain chain = transfer != nullptr ? Chain{sweeps + 1, vectors.u, 2} : Chain{sweeps, vectors.u};
    run(A, chain, [&](const auto& stencil, const Tile& tile) {
      if (tile.stage == 0) return start_tile(stencil, vectors, weights.before[0], tile);
      if (tile.stage < sweeps) return relax_tile(stencil, vectors, weights.before[tile.stage], tile.stage, tile);
      restrict_tile(stencil, A.traversal(), vectors, *transfer, tile);
    });
  }

  void ascend(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights,
              const Transfer* transfer) const override {
    const int first = transfer != nullptr ? 1 : 0;
    run(A, {first + static_cast<int>(weights.after.size()), vectors.u}, [&](const auto& stencil, const Tile& tile) {
      const int sweep = tile.stage - first;
      if (sweep < 0) return correct_tile(stencil, vectors.u, weights.correction, *transfer, tile);
      relax_tile(stencil, vectors, weights.after[sweep], weights.mirrored ? sweep + 1 : sweep, tile);
    });
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GridCyclePasses& compiled_for<GridCyclePasses, this_isa>() {
  static constexpr Passes passes;
  return passes;
}

}  // namespace multirung
