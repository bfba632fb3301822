// A row of blocks, as the passes between two grids walk it.
#pragma once

#include "backend/places.hpp"
#include "grid/blocks.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {

/// The up to four fine rows of a row of blocks.
struct BlockRow {
  /// Calls `visit(row_start, plane, row)` for each, where plane and row are 0 or 1 within the block.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each(const Visit& visit) const {
    for (int row = 0; row < count; ++row) visit(starts[row], corners[row] >> 1, corners[row] & 1);
  }

  Index k;
  Index j;
  /// Of those that have unknowns.
  int count = 0;
  SmallArray<Index, 4> starts{};
  SmallArray<int, 4> corners{};
};

/// Calls `visit(rows, span)` for the rows of blocks whose first fine row is in the tile, and that have unknowns there.
template <class Visit>
MULTIRUNG_KERNEL void for_each_block_row(const Layout& fine, const Blocks& blocks, const Tile& tile,
                                         const Visit& visit) {
  if ((tile.k & blocks.shift[0]) != 0) return;
  for_each_j(tile, [&](Index j) {
    if ((j & blocks.shift[1]) != 0) return;
    const Triple block = blocks.block_of({tile.k, j, 0});
    BlockRow rows{block[0], block[1]};
    Span span;
    for (Index k = tile.k; k < blocks.last(0, block[0]); ++k) {
      for (Index row = j; row < blocks.last(1, block[1]); ++row) {
        const Span own = tile.spans[(k - tile.k) * fine.n[1] + row];
        if (own.empty()) continue;
        const Range both{smaller(span.begin, own.begin), larger(span.end, own.end)};
        span = rows.count == 0 ? own : Span{{both, span.occupied | own.occupied}, span.open & own.open};
        rows.corners[rows.count] = static_cast<int>(2 * (k - tile.k) + row - j);
        rows.starts[rows.count++] = fine.row(k, row);
      }
    }
    for_own_part(tile, span, [&](Span part) { visit(rows, part); });
  });
}

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
