// A field that lies as the medium's own arrays do, so that a cell's neighbours are a stride away on every side.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "grid/cell_values.hpp"
#include "grid/medium.hpp"

namespace multirung {

bool are_finite(std::span<const double> values);

struct PaddedValues {
  /// In the memory of the medium's team.
  explicit PaddedValues(const Medium& medium);
  /// A copy on the host, with 0 in void cells and its ghosts filled in. Refuses a value that is not finite in another
  /// cell.
  PaddedValues(const Medium& medium, const Field& field, std::string_view name);

  Buffer<double> values;
  Iterate iterate;
};

/// A new C-order array over a box of cells or faces. `fill(k, j, row)` gets each row zeroed, and writes it.
std::vector<double> tabulate(const Frame& frame, const Triple& box, const Team& team,
                             FunctionRef<void(Index, Index, double*)> fill);

}  // namespace multirung
