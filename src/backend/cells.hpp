// Places in a grid. Inside the library every grid has three axes: planes (k), rows (j) and the cells of a row (x).
#pragma once

#include "backend/kernel.hpp"

namespace multirung {

using Triple = PerAxis<Index>;
using AxisFlags = PerAxis<bool>;

MULTIRUNG_ANYWHERE inline Triple with(const Triple& cell, int axis, Index place) {
  return {axis == 0 ? place : cell[0], axis == 1 ? place : cell[1], axis == 2 ? place : cell[2]};
}

MULTIRUNG_ANYWHERE inline Index offset(const Triple& cell, const Triple& strides) {
  return cell[0] * strides[0] + cell[1] * strides[1] + cell[2] * strides[2];
}

/// One step before (-1) or after (+1) a cell, round the ends of the grid if need be.
MULTIRUNG_ANYWHERE inline Triple neighbour_of(Triple cell, int axis, Index direction, const Triple& extents) {
  cell[axis] += direction;
  if (cell[axis] < 0 || cell[axis] == extents[axis]) cell[axis] -= direction * extents[axis];
  return cell;
}

/// Consecutive cells of a row: all of it on the CPU, and a few in a GPU's thread.
struct Segment {
  [[nodiscard]] MULTIRUNG_ANYWHERE Triple cell(Index x) const { return {first[0], first[1], first[2] + x}; }
  [[nodiscard]] MULTIRUNG_ANYWHERE Segment in(double* other_room) const { return {first, count, other_room}; }

  Triple first;
  Index count;
  /// Somewhere to keep a value for each.
  double* room = nullptr;
};

template <class Visit>
void for_each_cell(const Triple& box, const Visit& visit) {
  for (Index k = 0; k < box[0]; ++k) {
    for (Index j = 0; j < box[1]; ++j) {
      for (Index x = 0; x < box[2]; ++x) visit(Triple{k, j, x});
    }
  }
}

}  // namespace multirung
