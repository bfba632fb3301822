// What flows through the faces, the sides and the fixed regions of a grid.
#pragma once

#include <array>
#include <multirung/field.hpp>
#include <vector>

namespace multirung {

/// A set of fixed cells that are joined by their faces.
struct FixedRegion {
  /// The first in C order.
  Shape first_cell;
  Index cells = 0;
  /// The flow from it into the free cells: its charge, its current or its heating power.
  double outflow = 0;
};

/// A flow is a flux times the area of its face, which is the product of the other axes' spacings.
struct Flux {
  /// The net flow out of the cells in which `mask`, of the grid's shape, is not 0.
  [[nodiscard]] double out_of(const Field& mask) const;

  Shape shape;
  /// One for each axis.
  std::vector<double> spacing;
  /// For each axis, -k du/dx in C order, in an array one longer than the grid along that axis. Entry i is the face
  /// before cell i. It is 0 on faces that touch no free cell.
  std::vector<std::vector<double>> faces;
  /// For each axis, the flow into the grid through its low and its high side.
  std::vector<std::array<double, 2>> sides;
  /// In the order of their first cells.
  std::vector<FixedRegion> regions;
};

}  // namespace multirung
