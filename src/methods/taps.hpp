// The neighbours that a kernel of three by three by three weights reads.
#pragma once

#include "backend/lanes.hpp"
#include "backend/layout.hpp"

namespace multirung::inline MULTIRUNG_ISA {

/// Calls `visit(tap, neighbours)` for each entry of a kernel.
template <bool flat, class Visit>
MULTIRUNG_KERNEL void for_each_tap(const Layout& layout, const float* x, Site cell, const Visit& visit) {
  const auto visit_row = [&](int row) {
    const float* shifted = x + (row / 3 - 1) * layout.plane + (row % 3 - 1) * layout.pitch;
    const Index change_of_colour = row % 2 * (cell.across - cell.at);
    visit(3 * row, load<Floats>(shifted + cell.west - change_of_colour, along(2)));
    visit(3 * row + 1, load<Floats>(shifted + cell.at + change_of_colour));
    visit(3 * row + 2, load<Floats>(shifted + cell.west - change_of_colour + 1, along(2)));
  };
  [&]<int... row>(std::integer_sequence<int, row...>) {
    (visit_row(flat ? 3 * row + 1 : row), ...);
  }(std::make_integer_sequence<int, flat ? 3 : 9>{});
}

}  // namespace multirung::inline MULTIRUNG_ISA
