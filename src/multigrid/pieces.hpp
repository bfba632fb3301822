// Which piece of its block each cell of a grid is in.
#pragma once

#include <cstdint>

#include "grid/blocks.hpp"

namespace multirung {

/// The cell at (k, j, x) within a block is its corner 4 k + 2 j + x. A word has four bits for each corner's piece.
MULTIRUNG_ANYWHERE constexpr int bit_of(int axis) { return 4 >> axis; }

/// A view of the words. One of 0 stands for a whole block.
struct Pieces {
  [[nodiscard]] Index rows() const { return blocks.coarse[0] * blocks.coarse[1]; }
  [[nodiscard]] Index size() const { return rows() * half; }

  /// A row of blocks has a word for each pair of cells along it. If rows are not coarsened, two blocks share one.
  [[nodiscard]] MULTIRUNG_ANYWHERE std::int32_t* row(Index k, Index j) const {
    return words + (k * blocks.coarse[1] + j) * half;
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE std::int32_t of(const Triple& block) const {
    if (blocks.coarsens(2)) return row(block[0], block[1])[block[2]];
    return row(block[0], block[1])[block[2] / 2] >> (4 * (block[2] & 1)) & 0x0F0F0F0F;
  }

  MULTIRUNG_ANYWHERE void set(const Triple& block, std::int32_t word) const {
    const Index x = blocks.first(2, block[2]);
    row(block[0], block[1])[x / 2] |= word << (4 * (x & 1));
  }

  MULTIRUNG_ANYWHERE static int count_in(std::int32_t word) {
    int last = 0;
    for (; word != 0; word >>= 4) last = larger(last, word & 7);
    return last + 1;
  }

  Blocks blocks;
  Index half;  ///< The fine layout's.
  std::int32_t* words = nullptr;
};

/// Between a grid and a graph, values are exchanged in layers: rows of the coarse grid, one after another.
MULTIRUNG_KERNEL Row layer_row(const Layout& coarse, Index layer) {
  return {2 * layer * coarse.half, (2 * layer + 1) * coarse.half};
}

/// The cells of one block, by corner.
class Corners {
 public:
  MULTIRUNG_ANYWHERE Corners(const Layout& layout, const Blocks& blocks, const Triple& block)
      : layout_(layout),
        first_(layout.site({blocks.first(0, block[0]), blocks.first(1, block[1]), blocks.first(2, block[2])})) {
    for (int axis = 0; axis < 3; ++axis) {
      if (blocks.last(axis, block[axis]) - blocks.first(axis, block[axis]) == 2) last_ |= bit_of(axis);
      if (blocks.coarsens(axis) && layout.cut[axis] && (last_ & bit_of(axis)) == 0) thin_ |= bit_of(axis);
    }
  }

  /// The corner opposite corner 0. It has the bits of the axes along which the block is two cells long.
  [[nodiscard]] MULTIRUNG_ANYWHERE int last() const { return last_; }

  /// Whether it is what a rank's odd length leaves over along an axis.
  [[nodiscard]] MULTIRUNG_ANYWHERE bool is_thin(int axis) const { return (thin_ & bit_of(axis)) != 0; }

  /// A corner that the block lacks is taken for the nearest that it has.
  [[nodiscard]] MULTIRUNG_ANYWHERE Site site(int corner) const {
    corner &= last_;
    const Index rows = (corner >> 2) * layout_.plane + (corner >> 1 & 1) * layout_.pitch;
    const Index change_of_colour = ((corner >> 2 ^ corner >> 1) & 1) * (first_.across - first_.at);
    const Site cell{first_.at + rows + change_of_colour, first_.across + rows - change_of_colour,
                    first_.west + rows - change_of_colour};
    // The first of a pair in a row is even, and the second lies just after the cell before it.
    return (corner & 1) == 0 ? cell : Site{cell.west + 1, cell.at + layout_.gap, cell.at};
  }

  /// Visits in rising order the corners that have none of the bits in `without`.
  template <class Visit>
  MULTIRUNG_ANYWHERE void for_each(int without, const Visit& visit) const {
    const int bits = last_ & ~without;
    for (int corner = 0;; corner = (corner - bits) & bits) {
      visit(corner);
      if (corner == bits) return;
    }
  }

 private:
  const Layout& layout_;
  Site first_;
  int last_ = 0;
  int thin_ = 0;
};

}  // namespace multirung
