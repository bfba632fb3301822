// Which piece of its block each cell of a grid is in.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/memory.hpp"
#include "grid/blocks.hpp"

namespace multirung {

/// A block that falls into several pieces.
struct SplitBlock {
  Triple block;
  int pieces;
  /// For each of its cells, numbered 4 k + 2 j + x.
  std::array<std::uint8_t, 8> piece_of;
};

struct Pieces {
  Pieces(const Layout& fine, const Blocks& of_grid, const std::vector<SplitBlock>& splits);

  /// A row of blocks has a word for each pair of cells along it, with four bits for each of up to eight cells.
  [[nodiscard]] std::int32_t* row(Index k, Index j) const { return &words[(k * blocks.coarse[1] + j) * half]; }
  [[nodiscard]] int shift(Index k, Index j, Index parity) const {
    return static_cast<int>(16 * (k & blocks.shift[0]) + 8 * (j & blocks.shift[1]) + 4 * parity);
  }
  [[nodiscard]] std::int32_t& word(const Triple& cell) const {
    return row(cell[0] >> blocks.shift[0], cell[1] >> blocks.shift[1])[cell[2] / 2];
  }
  [[nodiscard]] int of(const Triple& cell) const { return word(cell) >> shift(cell[0], cell[1], cell[2] & 1) & 7; }

  Blocks blocks;
  Index half;
  Buffer<std::int32_t> words;
  /// A row of blocks needs one layer of coarse values for each piece number in it. This counts those of earlier rows.
  std::vector<Index> first_layer;
};

}  // namespace multirung
