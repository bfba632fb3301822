// A row of blocks, as the passes between two grids walk it.
#pragma once

#include "backend/places.hpp"
#include "grid/blocks.hpp"

namespace multirung::inline MULTIRUNG_ISA {

/// The up to four fine rows of a row of blocks.
struct BlockRow {
  /// Calls `visit(fine_row, plane, row)` for each, where plane and row are 0 or 1 within the block.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each(const Visit& visit) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1  // A thread has too few registers for four rows at once.
#endif
    for (int corner = 0; corner < 4; ++corner) {
      if ((corners >> corner & 1) == 0) continue;
      visit(fine.row(first_k + (corner >> 1), first_j + (corner & 1)), corner >> 1, corner & 1);
    }
  }

  Index k;
  Index j;
  const Layout& fine;
  /// Of the first fine row.
  Index first_k;
  Index first_j;
  /// Bit 2 plane + row is set if that row has unknowns.
  int corners = 0;
};

/// Calls `visit(rows, span)` for the rows of blocks whose first fine row is in the tile, and that have unknowns there.
template <class Visit>
MULTIRUNG_KERNEL void for_each_block_row(const Layout& fine, const Blocks& blocks, const Tile& tile,
                                         const Visit& visit) {
  if ((tile.k & blocks.shift[0]) != 0) return;
  for_each_j(tile, [&](Index j) {
    if ((j & blocks.shift[1]) != 0) return;
    const Triple block = blocks.block_of({tile.k, j, 0});
    BlockRow rows{block[0], block[1], fine, tile.k, j};
    Span span;
    for (int corner = 0; corner < 4; ++corner) {
      const Index plane = corner >> 1;
      const Index row = j + (corner & 1);
      const bool exists = tile.k + plane < blocks.last(0, block[0]) && row < blocks.last(1, block[1]);
      const Span own = exists ? tile.spans[plane * fine.n[1] + row] : Span{};
      if (own.empty()) continue;
      const Range both{smaller(span.begin, own.begin), larger(span.end, own.end)};
      span = rows.corners == 0 ? own : Span{{both, span.occupied | own.occupied}, span.open & own.open};
      rows.corners |= 1 << corner;
    }
    for_own_part(tile, span, [&](Span part) { visit(rows, part); });
  });
}

}  // namespace multirung::inline MULTIRUNG_ISA
