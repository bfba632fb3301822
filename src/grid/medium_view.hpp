// A medium as kernels see it: plain values, and pointers into its arrays.
#pragma once

#include <cstdint>
#include <multirung/problem.hpp>

#include "backend/cells.hpp"

namespace multirung {

/// The medium's arrays lie in natural order, inside a layer of ghost cells that are void, or copies from round a
/// periodic axis or across a cut.
struct PaddedBox {
  /// `whole` has the extents of the grid that it is a block of.
  PaddedBox(const Triple& extents, const Triple& whole);
  [[nodiscard]] MULTIRUNG_ANYWHERE Index at(const Triple& cell) const {
    return origin + cell[0] * stride[0] + cell[1] * stride[1] + cell[2];
  }

  Triple stride;  ///< 0 along an axis of one cell, which has no ghosts.
  Index origin = 1;
  Index size;
};

/// What a side of the grid does to the layer of cells beside it: it adds drive - conductance u to each one's balance.
struct Side {
  using Values = const double* Side::*;

  /// The place of a cell in the arrays below, which are null where they would be all zero.
  [[nodiscard]] MULTIRUNG_ANYWHERE Index at(const Triple& cell) const { return offset(cell, stride); }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool touches(const Segment& cells) const {
    if (axis == 2) return layer >= cells.first[2] && layer < cells.first[2] + cells.count;
    return layer == (axis == 0 ? cells.first[0] : cells.first[1]);
  }

  int axis = 0;
  int end = 0;      ///< 0 is low, and 1 high.
  Index layer = 0;  ///< -1 if the side lies in other ranks' blocks.
  Triple stride{};
  bool is_dirichlet = false;
  bool is_robin = false;
  const double* conductance = nullptr;
  const double* drive = nullptr;
  /// Their derivatives by the k of the outer face.
  const double* conductance_slope = nullptr;
  const double* drive_slope = nullptr;
  double most_conductance = 0;
  double total_drive = 0;
};

/// The sides that neither insulate nor wrap round.
struct SideList {
  [[nodiscard]] MULTIRUNG_ANYWHERE const Side* begin() const { return items.begin(); }
  [[nodiscard]] MULTIRUNG_ANYWHERE const Side* end() const { return items.begin() + count; }
  const Side& operator[](int index) const { return items[index]; }

  SmallArray<Side, 6> items{};
  int count = 0;
};

/// In a form that cannot overflow, and has the same bits from both sides. V is a number or a vector of them.
template <class V>
MULTIRUNG_KERNEL V harmonic_mean(V a, V b) {
  const V less = smaller(a, b);
  return where(less > 0, 2 * less * (choose(a < b, b, a) / (a + b)));
}

struct MediumView {
  enum class Conductivity { constant, per_cell, per_face };

  MediumView(const Triple& extents, const Triple& whole)
      : n(extents), box(extents, whole), extends{whole[0] > 1, whole[1] > 1, whole[2] > 1} {}

  /// The extents of a side's arrays.
  [[nodiscard]] Triple layer_of(const Side& side) const { return with(n, side.axis, side.layer < 0 ? 0 : 1); }

  [[nodiscard]] MULTIRUNG_ANYWHERE CellKind kind(const Triple& cell) const { return CellKind{kinds[box.at(cell)]}; }

  /// Of the face before the cell, or ghost, at `at`.
  [[nodiscard]] MULTIRUNG_ANYWHERE double conductance(int axis, Index at) const {
    const Index before = at - box.stride[axis];
    const bool touch = kinds[at] * kinds[before] != void_cell;
    if (conductivity == Conductivity::constant) return per_area[axis] * constant_k[axis] * (touch ? 1 : 0);
    if (before == at || !touch) return 0;
    const double* k = k_of[axis];
    return per_area[axis] * (conductivity == Conductivity::per_face ? k[at] : harmonic_mean(k[at], k[before]));
  }

  /// Whether the face before a cell conducts. It reads k only if that closes some faces.
  [[nodiscard]] MULTIRUNG_ANYWHERE bool is_open(int axis, const Triple& cell) const {
    const Index at = box.at(cell);
    return has_closed_faces ? conductance(axis, at) > 0 : kinds[at] * kinds[at - box.stride[axis]] != void_cell;
  }

  /// From a cell to the sides that it lies on.
  [[nodiscard]] MULTIRUNG_ANYWHERE double side_conductance(const Triple& cell) const {
    double sum = 0;
    for (const Side& side : sides) {
      if (side.conductance != nullptr && side.touches({cell, 1})) sum += side.conductance[side.at(cell)];
    }
    return sum;
  }

  /// c, from a cell on to the end of its row.
  [[nodiscard]] MULTIRUNG_ANYWHERE const double* masses(const Triple& cell) const {
    return c + (c_varies ? box.at(cell) : 0);
  }

  /// Adds to the segment's room `map(values)` of the sides that `wanted(side)` holds of.
  template <class Wanted, class Map>
  MULTIRUNG_KERNEL void add_sides(Side::Values values, const Segment& cells, Wanted wanted, Map map) const {
    for (const Side& side : sides) {
      if (side.*values == nullptr || !side.touches(cells) || !wanted(side)) continue;
      const double* from = side.*values + side.at(cells.first);
      if (side.axis == 2) cells.room[side.layer - cells.first[2]] += map(*from);
      for (Index x = 0; side.axis != 2 && x < cells.count; ++x) cells.room[x] += map(from[x]);
    }
  }

  template <class Wanted>
  MULTIRUNG_KERNEL void add_sides(Side::Values values, const Segment& cells, Wanted wanted) const {
    add_sides(values, cells, wanted, [](double value) { return value; });
  }

  /// `given` with `values` of all sides added: `given` itself if none touches the segment, else a copy in its room.
  [[nodiscard]] MULTIRUNG_APART const double* with_sides(Side::Values values, const Segment& cells,
                                                         const double* given) const {
    bool is_touched = false;
    for (const Side& side : sides) is_touched |= side.*values != nullptr && side.touches(cells);
    if (!is_touched) return given;
    if (given != cells.room) copy_values(given, cells.count, cells.room);
    add_sides(values, cells, [](const Side&) { return true; });
    return cells.room;
  }

  /// c and the conductance to the sides.
  [[nodiscard]] MULTIRUNG_ANYWHERE const double* grounds(const Segment& cells) const {
    return with_sides(&Side::conductance, cells, masses(cells.first));
  }

  Triple n;
  PaddedBox box;
  /// Whether cells have neighbours along an axis.
  AxisFlags extends;
  /// Whether it wraps round within this block.
  AxisFlags periodic{};
  std::uint8_t* kinds = nullptr;
  bool has_void = false;
  /// Whether some face between two cells that are not void lets nothing through.
  bool has_closed_faces = false;

  PerAxis<double> spacing{1, 1, 1};
  /// A face's conductance is `per_area[axis]` times its conductivity. It is 0 along an axis of one cell.
  PerAxis<double> per_area{};
  Conductivity conductivity = Conductivity::constant;
  PerAxis<double> constant_k{};
  /// For each axis, k in each cell (0 in void ones) or on the face before it. Axes may share an array.
  PerAxis<const double*> k_of{};

  bool c_varies = false;
  const double* c = nullptr;  ///< One row, unless it varies.
  SideList sides;

  /// The largest coefficient of A, by which the single-precision operator is divided.
  double scale = 1;
};

}  // namespace multirung
