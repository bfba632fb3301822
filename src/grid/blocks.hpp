// Which cells share a block on the next level.
#pragma once

#include <algorithm>

#include "backend/layout.hpp"
#include "backend/ranks/partition.hpp"

namespace multirung {

/// Blocks are two cells long on the axes that are coarsened, and one on the others.
struct Blocks {
  /// Only the strongly coupled axes are coarsened, since a point smoother leaves the error rough along the others.
  /// `strength` is the mean conductance along each axis.
  Blocks(const Partition& grid, const PerAxis<double>& strength) : fine(grid.n()) {
    const Triple& whole = grid.whole();
    constexpr double comparable = 0.4;
    double strongest = 0;
    for (int axis = 0; axis < 3; ++axis) strongest = std::max(strongest, whole[axis] > 1 ? strength[axis] : 0);
    for (int axis = 0; axis < 3; ++axis) {
      shift[axis] = whole[axis] > 1 && strength[axis] >= comparable * strongest ? 1 : 0;
      coarse[axis] = (fine[axis] + shift[axis]) >> shift[axis];
      coarse_strength[axis] = shift[axis] == 1 ? strength[axis] / 4 : strength[axis];
    }
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool coarsens(int axis) const { return shift[axis] == 1; }
  [[nodiscard]] int axes() const { return shift[0] + shift[1] + shift[2]; }
  [[nodiscard]] MULTIRUNG_ANYWHERE Index number(const Triple& block) const {
    return (block[0] * coarse[1] + block[1]) * coarse[2] + block[2];
  }
  [[nodiscard]] MULTIRUNG_ANYWHERE Triple block_of(const Triple& cell) const {
    return {cell[0] >> shift[0], cell[1] >> shift[1], cell[2] >> shift[2]};
  }
  /// The cells of a block along an axis are [first, last).
  [[nodiscard]] MULTIRUNG_ANYWHERE Index first(int axis, Index block) const { return block << shift[axis]; }
  [[nodiscard]] MULTIRUNG_ANYWHERE Index last(int axis, Index block) const {
    return smaller((block + 1) << shift[axis], fine[axis]);
  }

  Triple fine;
  Triple coarse{};
  PerAxis<int> shift{};
  PerAxis<double> coarse_strength{};
};

}  // namespace multirung
