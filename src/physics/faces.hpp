// The faces between cells, one at a time.
#pragma once

#include "grid/medium.hpp"

namespace multirung {

/// Calls `visit(before, after, g)` for each face of plane k's cells, on their low side along an axis, that conducts.
template <class Visit>
void for_each_face(const Medium& medium, int axis, Index k, const Visit& visit) {
  for (Index j = 0; j < medium.n[1]; ++j) {
    for (Triple cell{k, j, 0}; cell[2] < medium.n[2]; ++cell[2]) {
      const double g = medium.conductance(axis, medium.box.at(cell));
      if (g > 0) visit(neighbour_of(cell, axis, -1, medium.n), cell, g);
    }
  }
}

}  // namespace multirung
