// Places in a grid. Inside the library every grid has three axes: planes (k), rows (j) and the cells of a row (x).
#pragma once

#include <array>
#include <multirung/field.hpp>

namespace multirung {

using Triple = std::array<Index, 3>;
using AxisFlags = std::array<bool, 3>;

inline Triple with(Triple cell, int axis, Index place) {
  cell[axis] = place;
  return cell;
}

inline Index offset(const Triple& cell, const Triple& strides) {
  return cell[0] * strides[0] + cell[1] * strides[1] + cell[2] * strides[2];
}

/// One step before (-1) or after (+1) a cell, round the ends of the grid if need be.
inline Triple neighbour_of(Triple cell, int axis, Index direction, const Triple& extents) {
  cell[axis] += direction;
  if (cell[axis] < 0 || cell[axis] == extents[axis]) cell[axis] -= direction * extents[axis];
  return cell;
}

template <class Visit>
void for_each_cell(const Triple& box, const Visit& visit) {
  for (Index k = 0; k < box[0]; ++k) {
    for (Index j = 0; j < box[1]; ++j) {
      for (Index x = 0; x < box[2]; ++x) visit(Triple{k, j, x});
    }
  }
}

}  // namespace multirung
