#include <cmath>

#include "backend/vector_loops.hpp"
#include "grid/stencil.hpp"
#include "iterate/product_sums.hpp"
#include "multigrid/block_rows.hpp"
#include "multigrid/passes.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// The first stage of a pass would wait for memory while the others have time to spare. So four of them take turns to
/// fetch the plane that it comes to next, each one colour of a field and a part of the coefficients.
struct Lookahead {
  Lookahead(const Layout& layout, LevelVectors vectors, int turn, Index lag)
      : distance((lag + 1) * layout.plane),
        half((turn % 4 < 2 ? vectors.f : vectors.u) + turn % 2 * layout.colour + distance),
        part(turn % 4) {}

  template <class Stencil>
  MULTIRUNG_KERNEL void fetch(const Stencil& A, Row row, Index i) const {
    prefetch<float_lanes>(half + smaller(row.even, row.odd) + i);
    prefetch_part(A, part, row, i + distance);
  }

  Index distance;
  const float* half;
  int part;
};

/// The first half-sweep, from u = 0.
template <class Stencil>
MULTIRUNG_LOOP void first_sweep_tile(const Stencil stencil, LevelVectors v, float omega, const Tile& tile) {
  for_each_pair(stencil, tile, [&](const auto& A, Row row, Index red, Index i) {
    const Site cell = A.layout.site(row, red, i);
    const auto relaxed = [&](const auto& local) {
      return load<Floats>(v.f + cell.at) * (omega / local.template diagonal<Floats>(cell));
    };
    store(v.u + cell.at, in_active_cells(A, cell, relaxed));
    store(v.u + A.layout.site(row, 1 - red, i).at, Floats{});
  });
}

template <class Stencil>
MULTIRUNG_LOOP void relax_tile(const Stencil stencil, LevelVectors v, float omega, Index colour, Lookahead ahead,
                               const Tile& tile) {
  for_each_pair(
      stencil, tile,
      [&](const auto& A, Row row, Index red, Index i) {
        const Site cell = A.layout.site(row, (red + colour) & 1, i);
        const auto relaxed = [&](const auto& local) {
          const Floats residual = local.template residual<Floats>(v.f, v.u, cell);
          return load<Floats>(v.u + cell.at) + residual * (omega / local.template diagonal<Floats>(cell));
        };
        store(v.u + cell.at, in_active_cells(A, cell, relaxed));
      },
      [&](const auto& A, Row row, Index i) { ahead.fetch(A, row, i); });
}

template <class Stencil>
MULTIRUNG_LOOP Sums measure_tile(const Stencil stencil, LevelVectors v, const float* p, const Tile& tile) {
  ProductSums sums;
  for_each_pair(
      stencil, tile,
      [&](const auto& A, Row row, Index, Index i) {
        for (const int parity : {1, 0}) {
          const Site cell = A.layout.site(row, parity, i);
          const Floats z = where(A.template active<Floats>(cell.at), load<Floats>(v.u + cell.at));
          sums.add(load<Floats>(v.f + cell.at), z, product_at(A, v.u, cell),
                   p != nullptr ? load<Floats>(p + cell.at) : Floats{});
        }
      },
      [&](const auto& A, Row row, Index i) {
        if (p != nullptr) prefetch_pair(p, row, i + A.layout.plane);
      });
  return sums.totals();
}

/// Of the even and of the odd cells.
using ByParity = SmallArray<Floats, 2>;

/// Stores the values of the cells from 2 i on, added in pairs if rows are coarsened.
MULTIRUNG_KERNEL void store_blocks(bool pairs, float* field, Row row, Index i, const ByParity& values) {
  if (pairs) return store_in_order(field, row, i, values[0] + values[1]);
  for (const int parity : {0, 1}) store(field + row.half(parity) + i, values[parity]);
}

/// Adds up the corners that their blocks' words put in a piece.
MULTIRUNG_KERNEL ByParity sum_of_piece(const SmallArray<Floats, 8>& of_corner, Ints words, int piece) {
  const Ints differences = words ^ (piece * 0x11111111);
  ByParity sums{};
  for (int corner = 0; corner < 8; ++corner) {
    sums[corner & 1] += where((differences & (7 << (4 * corner))) == 0, of_corner[corner]);
  }
  return sums;
}

/// The pieces of the cells of one parity, given their blocks' words and where in the blocks their row is.
MULTIRUNG_KERNEL Ints piece_of(const std::int32_t* words, Index plane, Index row, Index parity) {
  return load<Ints>(words) >> static_cast<int>(16 * plane + 8 * row + 4 * parity) & 7;
}

/// What a restriction leaves: a sum for each block, for each piece, or for each block and the square of the norm. The
/// last serves a u that holds several corrections, and takes its residual from differences, whose rounding is less.
enum class Restriction { of_blocks, of_pieces, measured };

/// Of the blocks at place i: by corner if they may be in pieces, and else summed by parity.
template <Restriction kind, class Stencil>
MULTIRUNG_KERNEL auto residuals_at(const Stencil& A, LevelVectors v, const BlockRow& rows, Index i, Floats& squares) {
  constexpr bool is_split = kind == Restriction::of_pieces;
  SmallArray<Floats, is_split ? 8 : 2> sums{};
  rows.for_each([&](Row start, Index plane, Index row) {
    for (const int parity : {0, 1}) {
      const Site cell = A.layout.site(start, parity, i);
      const Floats r = in_active_cells(A, cell, [&](const auto& local) {
        return kind == Restriction::measured ? load<Floats>(v.f + cell.at) - local.template apply<Floats>(v.u, cell)
                                             : local.template residual<Floats>(v.f, v.u, cell);
      });
      sums[is_split ? 4 * plane + 2 * row + parity : parity] += r;
      squares += r * r;
    }
  });
  return sums;
}

template <Restriction kind, class Stencil>
MULTIRUNG_LOOP auto restrict_tile(const Stencil stencil, LevelVectors v, const Transfer& transfer, Lookahead ahead,
                                  const Tile& tile) {
  constexpr bool is_split = kind == Restriction::of_pieces;
  const Layout coarse = transfer.coarse;
  const bool pairs = transfer.pieces.blocks.coarsens(2);
  float* to = transfer.residual;
  Floats squares{};
  for_each_block_row(stencil.layout, transfer.pieces.blocks, tile, [&](const BlockRow& rows, Span span) {
    const Row below = transfer.row(rows.k, rows.j);
    const int layers = is_split ? transfer.layers(rows.k, rows.j) : 1;
    for_each_part(stencil, span, [&](const auto& A, const auto& part) {
      for_each_place(
          part,
          // g++ would leave this one out of the flattening.
          [&](Index i) __attribute__((always_inline)) {
            const auto sums = residuals_at<kind>(A, v, rows, i, squares);
            if constexpr (is_split) {
              const Ints words = load<Ints>(transfer.pieces.row(rows.k, rows.j) + i);
              for (int piece = 0; piece < layers; ++piece) {
                store_blocks(pairs, to + layer_row(coarse, piece).even, below, i, sum_of_piece(sums, words, piece));
              }
            } else {
              store_blocks(pairs, to, below, i, sums);
            }
          },
          [&](Index i) {
            rows.for_each([&](Row start, Index, Index) { ahead.fetch(A, start, i); });
            prefetch_pair(to, below, (pairs ? i / 2 : i) + coarse.plane);
          });
    });
  });
  if constexpr (kind == Restriction::measured) return Sums{total(squares)};
}

template <bool is_split, class Stencil>
MULTIRUNG_LOOP void correct_tile(const Stencil stencil, float* u, Blend blend, const Transfer& transfer,
                                 const Tile& tile) {
  const Layout coarse = transfer.coarse;
  const Blocks& blocks = transfer.pieces.blocks;
  const bool pairs = blocks.coarsens(2);
  const float* from = transfer.correction;
  for_each_row(stencil.layout, tile, [&](Row row, Index j, Span span) {
    const Triple block = blocks.block_of({tile.k, j, 0});
    const Row below = transfer.row(block[0], block[1]);
    const int layers = is_split ? transfer.layers(block[0], block[1]) : 1;
    const auto piece_at = [&](Index i, Index parity) {
      return piece_of(transfer.pieces.row(block[0], block[1]) + i, tile.k & blocks.shift[0], j & blocks.shift[1],
                      parity);
    };
    for_each_part(stencil, span, [&](const auto& A, const auto& part) {
      for_each_place(
          part,
          [&](Index i) {
            const auto of_piece = [&](int piece, int parity) {
              const float* layer = from + layer_row(coarse, piece).even;
              return pairs ? load_in_order(layer, below, i) : load<Floats>(layer + below.half(parity) + i);
            };
            const SmallArray<Floats, 2> first{of_piece(0, 0), of_piece(0, 1)};
            for (const int parity : {0, 1}) {
              const Index at = A.layout.site(row, parity, i).at;
              Floats correction = first[parity];
              for (int piece = 1; piece < layers; ++piece) {
                correction = choose(piece_at(i, parity) == piece, of_piece(piece, parity), correction);
              }
              const Floats kept = blend.keeps_u ? load<Floats>(u + at) : Floats{};
              store(u + at, where(A.template active<Floats>(at), kept + blend.weight * correction));
            }
          },
          [&](Index i) { prefetch_pair(from, below, (pairs ? i / 2 : i) + coarse.plane); });
    });
  });
}

struct CompiledGridCyclePasses final : GridCyclePasses {
  void descend(const GridOperator& A, LevelVectors v, const LevelWeights& weights, float most_omega,
               const Transfer* transfer) const override {
    const int sweeps = static_cast<int>(weights.before.size());
    // The restriction of a block reads the neighbours of its second plane and row.
    const Chain chain = transfer != nullptr
                            ? Chain{.stages = sweeps + 1, .field = v.u, .last_reach = 2, .ends_by_reading = true}
                            : Chain{sweeps, v.u};
    with_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
      run_chain(A.traversal(), chain, [&](const Stage& stage) {
        const int sweep = stage.index;
        if (sweep == 0) return stage.run<first_sweep_tile<Stencil>>(stencil, v, smaller(weights.before[0], most_omega));
        if (sweep < sweeps) {
          return stage.run<relax_tile<Stencil>>(stencil, v, smaller(weights.before[sweep], most_omega), sweep,
                                                Lookahead(A.layout(), v, sweep - 1, sweep));
        }
        const Lookahead ahead(A.layout(), v, sweeps - 1, sweeps + 1);
        const PerAxis<int>& shift = transfer->pieces.blocks.shift;
        return transfer->is_split() ? stage.run_on_blocks<restrict_tile<Restriction::of_pieces, Stencil>>(
                                          shift, stencil, v, *transfer, ahead)
                                    : stage.run_on_blocks<restrict_tile<Restriction::of_blocks, Stencil>>(
                                          shift, stencil, v, *transfer, ahead);
      });
    });
  }

  Sums ascend(const GridOperator& A, LevelVectors v, const LevelWeights& weights, float most_omega,
              const Transfer* transfer, Measurement measurement) const override {
    const int first = transfer != nullptr ? 1 : 0;
    const int sweeps = static_cast<int>(weights.after.size());
    const Chain chain{
        .stages = first + sweeps + (measurement.wanted ? 1 : 0), .field = v.u, .ends_by_reading = measurement.wanted};
    const Sums own = with_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
      return run_chain(A.traversal(), chain, [&](const Stage& stage) {
        const int sweep = stage.index - first;
        if (sweep == sweeps) return stage.run<measure_tile<Stencil>>(stencil, v, measurement.p);
        if (sweep >= 0) {
          return stage.run<relax_tile<Stencil>>(stencil, v, smaller(weights.after[sweep], most_omega),
                                                weights.mirrored ? sweep + 1 : sweep,
                                                Lookahead(A.layout(), v, sweep, stage.index));
        }
        return transfer->is_split()
                   ? stage.run<correct_tile<true, Stencil>>(stencil, v.u, Blend{weights.correction}, *transfer)
                   : stage.run<correct_tile<false, Stencil>>(stencil, v.u, Blend{weights.correction}, *transfer);
      });
    });
    return measurement.wanted ? A.team().ranks().total(own) : own;
  }

  [[nodiscard]] double turn(const GridOperator& A, LevelVectors v, const LevelWeights& weights, float most_omega,
                            const Transfer& transfer, Blend blend) const override {
    const int up = static_cast<int>(weights.after.size());
    const int sweeps = up + static_cast<int>(weights.before.size());
    const Chain chain{.stages = sweeps + 2, .field = v.u, .last_reach = 2, .ends_by_reading = true};
    const Sums own = with_finest_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
      return run_chain(A.traversal(), chain, [&](const Stage& stage) {
        const int sweep = stage.index - 1;
        if (sweep < 0) return stage.run<correct_tile<false, Stencil>>(stencil, v.u, blend, transfer);
        const Lookahead ahead(A.layout(), v, sweep, chain.lag(stage.index));
        if (sweep == sweeps) {
          return stage.run_on_blocks<restrict_tile<Restriction::measured, Stencil>>(transfer.pieces.blocks.shift,
                                                                                    stencil, v, transfer, ahead);
        }
        const float omega = sweep < up ? weights.after[sweep] : weights.before[sweep - up];
        const int colour = sweep >= up ? sweep - up : weights.mirrored ? sweep + 1 : sweep;
        return stage.run<relax_tile<Stencil>>(stencil, v, smaller(omega, most_omega), colour, ahead);
      });
    });
    return std::sqrt(A.team().ranks().total(own)[0]);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GridCyclePasses& compiled_for<GridCyclePasses, this_isa>() {
  static constexpr CompiledGridCyclePasses passes;
  return passes;
}

}  // namespace multirung
