// A row of blocks, as the passes between two grids walk it.
#pragma once

#include <array>

#include "backend/lanes.hpp"
#include "backend/traversal.hpp"
#include "grid/blocks.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {

/// The up to four fine rows of a row of blocks.
struct BlockRow {
  BlockRow(const Traversal& fine, const Blocks& blocks, Index block_k, Index block_j) : k(block_k), j(block_j) {
    for (Index fine_k = blocks.first(0, k); fine_k < blocks.last(0, k); ++fine_k) {
      for (Index fine_j = blocks.first(1, j); fine_j < blocks.last(1, j); ++fine_j) {
        const Span own = fine.span(fine_k, fine_j);
        if (own.empty()) continue;
        const Range both{smaller(span.begin, own.begin), larger(span.end, own.end)};
        span = count == 0 ? own : Span{{both, span.occupied | own.occupied}, span.open & own.open};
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

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
