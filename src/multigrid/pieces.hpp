// Which piece of its block each cell of a grid is in.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend/memory.hpp"
#include "grid/blocks.hpp"

namespace multirung {

/// The cell at (k, j, x) within a block is its corner 4 k + 2 j + x. A word has four bits for each corner's piece.
struct Pieces {
  /// Every block starts whole.
  Pieces(const Layout& fine, const Blocks& of_grid)
      : blocks(of_grid), half(fine.half), words(rows() * half), first_layer(rows() + 1, 1) {}

  [[nodiscard]] Index rows() const { return blocks.coarse[0] * blocks.coarse[1]; }

  /// A row of blocks has a word for each pair of cells along it. If rows are not coarsened, two blocks share one.
  [[nodiscard]] std::int32_t* row(Index k, Index j) const { return &words[(k * blocks.coarse[1] + j) * half]; }

  /// Where in its word the piece of a cell is.
  [[nodiscard]] int shift(Index k, Index j, Index parity) const {
    return static_cast<int>(16 * (k & blocks.shift[0]) + 8 * (j & blocks.shift[1]) + 4 * parity);
  }

  [[nodiscard]] std::int32_t of(const Triple& block) const {
    if (blocks.coarsens(2)) return row(block[0], block[1])[block[2]];
    return row(block[0], block[1])[block[2] / 2] >> (4 * (block[2] & 1)) & 0x0F0F0F0F;
  }

  void set(const Triple& block, std::int32_t word) {
    const Index x = blocks.first(2, block[2]);
    row(block[0], block[1])[x / 2] |= word << (4 * (x & 1));
    Index& layers = first_layer[block[0] * blocks.coarse[1] + block[1]];
    layers = std::max<Index>(layers, count_in(word));
  }

  static int count_in(std::int32_t word) {
    int last = 0;
    for (; word != 0; word >>= 4) last = std::max(last, word & 7);
    return last + 1;
  }

  Blocks blocks;
  Index half;
  Buffer<std::int32_t> words;
  /// A row of blocks needs one layer of coarse values for each piece number in it. Once all blocks are set, this is
  /// summed up so that it counts the layers of earlier rows.
  std::vector<Index> first_layer;
};

}  // namespace multirung
