#include <limits>

#include "grid/stencil.hpp"
#include "iterate/product_sums.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/series.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// The first stage of a pass would wait for memory while the others have time to spare. So four of them take turns to
/// fetch the plane that it comes to next, each half a field and a part of the coefficients.
struct Lookahead {
  Lookahead(const Layout& layout, LevelVectors vectors, int turn, Index lag)
      : distance((lag + 1) * layout.plane),
        half((turn % 4 < 2 ? vectors.f : vectors.u) + turn % 2 * layout.half + distance),
        part(turn % 4) {}

  template <class Stencil>
  MULTIRUNG_KERNEL void fetch(const Stencil& A, Index row, Index i) const {
    prefetch<float_lanes>(half + row + i);
    prefetch_part(A, part, row + 2 * i + distance);
  }

  Index distance;
  const float* half;
  int part;
};

/// The first half-sweep, from u = 0.
template <class Stencil>
[[gnu::flatten]] void start_tile(const Stencil stencil, LevelVectors v, float omega, const Tile& tile) {
  for_each_pair(stencil, tile, [&](const auto& A, Index row, Index red, Index i) {
    const Site cell = A.layout.site(row, red, i);
    const Floats change = load<Floats>(v.f + cell.at) * (omega / A.template diagonal<Floats>(cell));
    store(v.u + cell.at, where(A.template active<Floats>(cell.at), change));
    store(v.u + A.layout.site(row, 1 - red, i).at, Floats{});
  });
}

template <class Stencil>
[[gnu::flatten]] void relax_tile(const Stencil stencil, LevelVectors v, float omega, Index colour, Lookahead ahead,
                                 const Tile& tile) {
  for_each_pair(stencil, tile, [&](const auto& A, Index row, Index red, Index i) {
    const Site cell = A.layout.site(row, (red + colour) & 1, i);
    const Floats change = A.template residual<Floats>(v.f, v.u, cell) * (omega / A.template diagonal<Floats>(cell));
    store(v.u + cell.at, where(A.template active<Floats>(cell.at), load<Floats>(v.u + cell.at) + change));
    ahead.fetch(A, row, i);
  });
}

template <class Stencil>
[[gnu::flatten]] Sums measure_tile(const Stencil stencil, LevelVectors v, const float* p, const Tile& tile) {
  ProductSums sums;
  for_each_pair(stencil, tile, [&](const auto& A, Index row, Index, Index i) {
    for (const int parity : {1, 0}) {
      const Site cell = A.layout.site(row, parity, i);
      const auto active = A.template active<Floats>(cell.at);
      sums.add(load<Floats>(v.f + cell.at), where(active, load<Floats>(v.u + cell.at)),
               where(active, A.template apply<Floats>(v.u, cell)), p != nullptr ? load<Floats>(p + cell.at) : Floats{});
    }
    if (p != nullptr) prefetch<2 * float_lanes>(p + row + 2 * i + A.layout.plane);
  });
  return sums.totals();
}

/// The up to four fine rows of a row of blocks.
struct BlockRow {
  BlockRow(const Traversal& fine, const Blocks& blocks, Index block_k, Index block_j) : k(block_k), j(block_j) {
    for (Index fine_k = blocks.first(0, k); fine_k < blocks.last(0, k); ++fine_k) {
      for (Index fine_j = blocks.first(1, j); fine_j < blocks.last(1, j); ++fine_j) {
        const Span own = fine.span(fine_k, fine_j);
        if (own.empty()) continue;
        span =
            count == 0 ? own : Span{{smaller(span.begin, own.begin), larger(span.end, own.end)}, span.open & own.open};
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
  return load<Ints>(pieces.row(row[0] >> pieces.blocks.shift[0], row[1] >> pieces.blocks.shift[1]) + i) >>
             pieces.shift(row[0], row[1], parity) &
         7;
}

template <bool is_split, class Stencil>
[[gnu::flatten]] void restrict_tile(const Stencil stencil, const Traversal& fine, LevelVectors v,
                                    const Transfer& transfer, Lookahead ahead, const Tile& tile) {
  const Layout coarse = transfer.coarse;
  const bool pairs = transfer.blocks.coarsens(2);
  for_each_block_row(fine, transfer.blocks, tile, [&](const BlockRow& rows) {
    float* to = transfer.residual + transfer.row(rows.k, rows.j);
    const int layers = is_split ? transfer.layers(rows.k, rows.j) : 1;
    for_each_part(stencil, rows.span, [&](const auto& A, Range part) {
      for (Index i = part.begin; i < part.end; i += float_lanes) {
        std::array<std::array<Floats, 2>, 8> sums;
        for (int piece = 0; piece < layers; ++piece) sums[piece] = {};
        for (int row = 0; row < rows.count; ++row) {
          for (const int parity : {0, 1}) {
            const Site cell = A.layout.site(rows.starts[row], parity, i);
            const Floats r = where(A.template active<Floats>(cell.at), A.template residual<Floats>(v.f, v.u, cell));
            if (layers == 1) sums[0][parity] += r;
            for (int piece = 0; layers > 1 && piece < layers; ++piece) {
              sums[piece][parity] += where(piece_of(*transfer.pieces, rows.places[row], parity, i) == piece, r);
            }
          }
          ahead.fetch(A, rows.starts[row], i);
        }
        for (int piece = 0; piece < layers; ++piece)
          store_blocks(coarse, pairs, to + piece * coarse.pitch, i, sums[piece][0], sums[piece][1]);
        prefetch<float_lanes>(to + i + coarse.plane);
      }
    });
  });
}

template <bool is_split, class Stencil>
[[gnu::flatten]] void correct_tile(const Stencil stencil, float* u, float weight, const Transfer& transfer,
                                   const Tile& tile) {
  const Layout coarse = transfer.coarse;
  const bool pairs = transfer.blocks.coarsens(2);
  for_each_row(stencil.layout, tile, [&](Index row, Index j, Span span) {
    const Triple block = transfer.blocks.block_of({tile.k, j, 0});
    const float* from = transfer.correction + transfer.row(block[0], block[1]);
    const int layers = is_split ? transfer.layers(block[0], block[1]) : 1;
    for_each_part(stencil, span, [&](const auto& A, Range part) {
      for (Index i = part.begin; i < part.end; i += float_lanes) {
        const auto of_piece = [&](int piece, int parity) {
          const float* layer = from + piece * coarse.pitch;
          return pairs ? load_in_order(coarse, layer, i) : load<Floats>(layer + coarse.site(0, parity, i).at);
        };
        const std::array first{of_piece(0, 0), of_piece(0, 1)};
        for (const int parity : {0, 1}) {
          const Index at = A.layout.site(row, parity, i).at;
          Floats correction = first[parity];
          for (int piece = 1; piece < layers; ++piece) {
            correction =
                piece_of(*transfer.pieces, {tile.k, j, 0}, parity, i) == piece ? of_piece(piece, parity) : correction;
          }
          store(u + at, where(A.template active<Floats>(at), load<Floats>(u + at) + weight * correction));
        }
        prefetch<float_lanes>(from + i + coarse.plane);
      }
    });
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

template <class Stencil>
[[gnu::flatten]] Index coarsen_tile(const Stencil A, const Traversal& fine, const Blocks blocks, const GridOperator& C,
                                    float share, FunctionRef<bool(const Triple&)> split, const Tile& tile) {
  const Layout coarse = C.layout();
  const VariableCoefficients to = C.coarse();
  Index splits = 0;
  const bool pairs = blocks.coarsens(2);
  for_each_block_row(fine, blocks, tile, [&](const BlockRow& rows) {
    const Index coarse_row = coarse.row(rows.k, rows.j);
    const Range open = C.traversal().span(rows.k, rows.j).open;
    for (Index i = open.begin; i < open.end; i += float_lanes) {
      for (const int parity : {0, 1}) {
        const Index at = coarse.site(coarse_row, parity, i).at;
        for_each_axis<Stencil::flat>(
            [&](int axis) { store(to.faces[axis] + at, broadcast<Floats>(C.open_space().g[axis])); });
        if (C.open_space().mass > 0) store(to.masses + at, broadcast<Floats>(C.open_space().mass));
      }
    }
    const auto add_parity = [&](Index i, Index parity, BlockSums& sums) {
      for (int row = 0; row < rows.count; ++row) {
        const Triple is_second{rows.places[row][0] & 1, rows.places[row][1] & 1, parity};
        add_cells(A, blocks, A.layout.site(rows.starts[row], parity, i), is_second, sums);
      }
    };
    const auto put = [&](Index i, Index parity, BlockSums& sums) {
      const auto store_field = [&](auto* field, Floats lanes) {
        if (pairs) return store_in_order(coarse, field + coarse_row, i, lanes);
        store(field + coarse.site(coarse_row, parity, i).at, lanes);
      };
      // Along an axis of one cell nothing flows, and a flat grid counts that axis's walls as mass.
      for (int axis = 0; axis < 3; ++axis) {
        if (coarse.n[axis] > 1) store_field(to.faces[axis], sums.faces[axis]);
        if (axis != 1 || !coarse.flat()) store_field(to.walls[axis], sums.walls[axis]);
      }
      store_field(to.masses, coarse.flat() ? sums.mass + sums.walls[1] : sums.mass);
      const Ints doubtful = sums.doubtful(share);
      if (!any(doubtful)) return;
      for (int lane = 0; lane < float_lanes; ++lane) {
        if (doubtful[lane] != 0 && split({rows.k, rows.j, pairs ? i + lane : 2 * (i + lane) + parity})) ++splits;
      }
    };
    for (Index i = rows.span.begin; i < rows.span.end; i += float_lanes) {
      if (const Index place = pairs ? i / 2 : i; place >= open.begin && place < open.end) continue;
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
  return splits;
}

class Passes final : public GridCyclePasses {
  Index coarsen(const GridOperator& fine, const Blocks& blocks, GridOperator& coarse, float share,
                FunctionRef<bool(const Triple&)> split) const override {
    return static_cast<Index>(with_stencil(fine, [&](const auto& stencil) {
      return fine.traversal().run({}, [&](const Tile& tile) {
        return Sums{static_cast<double>(coarsen_tile(stencil, fine.traversal(), blocks, coarse, share, split, tile))};
      });
    })[0]);
  }

  void descend(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights,
               const Transfer* transfer) const override {
    const int sweeps = static_cast<int>(weights.before.size());
    // The restriction of a block reads the neighbours of its second plane and row.
    const Chain chain = transfer != nullptr ? Chain{sweeps + 1, vectors.u, 2} : Chain{sweeps, vectors.u};
    with_stencil(A, [&](const auto& stencil) {
      A.traversal().run(chain, [&](const Tile& tile) {
        const int sweep = tile.stage;
        if (sweep == 0) {
          start_tile(stencil, vectors, weights.before[0], tile);
        } else if (sweep < sweeps) {
          relax_tile(stencil, vectors, weights.before[sweep], sweep, {A.layout(), vectors, sweep - 1, sweep}, tile);
        } else {
          const Lookahead ahead(A.layout(), vectors, sweeps - 1, sweeps + 1);
          transfer->pieces != nullptr ? restrict_tile<true>(stencil, A.traversal(), vectors, *transfer, ahead, tile)
                                      : restrict_tile<false>(stencil, A.traversal(), vectors, *transfer, ahead, tile);
        }
        return Sums{};
      });
    });
  }

  Sums ascend(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights, const Transfer* transfer,
              Measurement measurement) const override {
    const int first = transfer != nullptr ? 1 : 0;
    const int sweeps = static_cast<int>(weights.after.size());
    return with_stencil(A, [&](const auto& stencil) {
      return A.traversal().run({first + sweeps + (measurement.wanted ? 1 : 0), vectors.u}, [&](const Tile& tile) {
        const int sweep = tile.stage - first;
        if (sweep == sweeps) return measure_tile(stencil, vectors, measurement.p, tile);
        if (sweep < 0) {
          transfer->pieces != nullptr ? correct_tile<true>(stencil, vectors.u, weights.correction, *transfer, tile)
                                      : correct_tile<false>(stencil, vectors.u, weights.correction, *transfer, tile);
        } else {
          relax_tile(stencil, vectors, weights.after[sweep], weights.mirrored ? sweep + 1 : sweep,
                     {A.layout(), vectors, sweep, tile.stage}, tile);
        }
        return Sums{};
      });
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
