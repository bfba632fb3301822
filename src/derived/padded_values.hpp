// A field that lies as the medium's own arrays do, so that a cell's neighbours are a stride away on every side.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "grid/finest.hpp"

namespace multirung {

bool are_finite(std::span<const double> values);

struct PaddedValues {
  PaddedValues(const Medium& medium, const Team& team);
  /// A copy, with 0 in void cells and its ghosts filled in. Refuses a value that is not finite in another cell.
  PaddedValues(const Medium& medium, const Team& team, const Field& field, std::string_view name);

  Buffer<double> values;
  Iterate iterate;
};

/// Calls `visit(k, j, room)` for each row of a box, on the team's threads. `room` has the length of a row.
void for_each_row(const Triple& box, const Team& team, FunctionRef<void(Index, Index, double*)> visit);

/// A new C-order array over a box of cells or faces. `fill(k, j, row)` gets each row zeroed, and writes it.
std::vector<double> tabulate(const Frame& frame, const Triple& box, const Team& team,
                             FunctionRef<void(Index, Index, double*)> fill);

/// Calls `visit(cell, at)` for the free cells beside a side, with their places in its arrays.
template <class Visit>
void for_each_cell_beside(const Medium& medium, const Side& side, const Visit& visit) {
  for_each_cell(with(medium.n, side.axis, 1), [&](Triple cell) {
    cell[side.axis] = side.layer;
    if (medium.kind(cell) == free_cell) visit(cell, side.at(cell));
  });
}

}  // namespace multirung
