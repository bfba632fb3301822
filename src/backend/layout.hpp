// Where a grid's single-precision fields lie in memory.
#pragma once

#include <algorithm>
#include <multirung/field.hpp>

#include "backend/cells.hpp"

namespace multirung {

/// The widest vector holds this many floats. Every back end uses the same padding.
constexpr Index vector_width = 16;

/// A cell of a field, or a vector of cells of one parity.
struct Site {
  Index at;
  /// The cell before it in its row. The cell after it is at `west + 1`.
  Index west;
};

/// A row is stored as its odd cells and then its even cells, so that a red-black sweep and a restriction both run at
/// unit stride. Ghost cells surround the grid: they hold 0, or a copy on a periodic axis or of another rank's cell.
/// Those at the ends of a row lie in its padding, for which a vector is added if need be. A flat grid, with one row in
/// a plane, has no ghost rows.
struct Layout {
  Layout(const Triple& extents, const AxisFlags& wraps, const AxisFlags& is_cut = {}, const Triple& start = {})
      : n(extents),
        periodic{wraps[0] && n[0] > 1, wraps[1] && n[1] > 1, wraps[2] && n[2] > 1},
        cut(is_cut),
        is_shifted(((start[0] + start[1] + start[2]) & 1) != 0),
        half(half_row(n[2])),
        pitch(2 * half + (flat() || periodic[2] || cut[2] || n[2] + 2 > 2 * half ? vector_width : 0)),
        plane(pitch * (flat() ? 1 : n[1] + 2)),
        origin(vector_width + plane + (flat() ? 0 : pitch)),
        size(staggered(vector_width + plane * (n[0] + 2))) {}

  MULTIRUNG_ANYWHERE static Index half_row(Index cells) { return round_up((cells + 1) / 2, vector_width); }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool flat() const { return !extends(1); }
  /// Whether cells have neighbours along an axis.
  [[nodiscard]] MULTIRUNG_ANYWHERE bool extends(int axis) const { return n[axis] > 1 || cut[axis]; }
  /// The parity of the red cells in a row.
  [[nodiscard]] MULTIRUNG_ANYWHERE Index red_in(Index k, Index j) const { return (k + j + (is_shifted ? 1 : 0)) & 1; }
  [[nodiscard]] bool is_cut() const { return cut[0] || cut[1] || cut[2]; }
  [[nodiscard]] MULTIRUNG_ANYWHERE bool wraps() const { return periodic[0] || periodic[1] || periodic[2]; }
  [[nodiscard]] Index cells() const { return n[0] * n[1] * n[2]; }
  [[nodiscard]] MULTIRUNG_ANYWHERE Index row(Index k, Index j) const { return origin + k * plane + j * pitch; }

  /// Cell 2 i + parity of a row.
  [[nodiscard]] MULTIRUNG_ANYWHERE Site site(Index row_start, Index parity, Index i) const {
    return {row_start + i + (1 - parity) * half, row_start + i - 1 + parity * (half + 1)};
  }
  [[nodiscard]] MULTIRUNG_ANYWHERE Site site(const Triple& cell) const {
    return site(row(cell[0], cell[1]), cell[2] & 1, cell[2] >> 1);
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE Index before(Site cell, int axis) const {
    return axis == 2 ? cell.west : cell.at - (axis == 0 ? plane : pitch);
  }
  [[nodiscard]] MULTIRUNG_ANYWHERE Index after(Site cell, int axis) const {
    return axis == 2 ? cell.west + 1 : cell.at + (axis == 0 ? plane : pitch);
  }

  /// Refreshes the ghosts in plane k that copy rows [first, last). On a periodic axis 1 these must be all its rows.
  template <class T>
  void wrap_rows(T* field, Index k, Index first, Index last) const {
    for (Index j = first; periodic[2] && j < last; ++j) {
      field[site({k, j, -1}).at] = field[site({k, j, n[2] - 1}).at];
      field[site({k, j, n[2]}).at] = field[site({k, j, 0}).at];
    }
    if (!periodic[1]) return;
    std::copy_n(field + row(k, n[1] - 1), 2 * half, field + row(k, -1));
    std::copy_n(field + row(k, 0), 2 * half, field + row(k, n[1]));
  }

  template <class T>
  void wrap_planes(T* field) const {
    if (!periodic[0]) return;
    std::copy_n(field + row(n[0] - 1, 0), (n[1] - 1) * pitch + 2 * half, field + row(-1, 0));
    std::copy_n(field + row(0, 0), (n[1] - 1) * pitch + 2 * half, field + row(n[0], 0));
  }

  Triple n;
  AxisFlags periodic;
  AxisFlags cut;    ///< Into the blocks of several ranks.
  bool is_shifted;  ///< Whether the first cell is black in the whole grid.
  Index half;       ///< The room for the cells of one parity in a row.
  Index pitch;      ///< From row to row.
  Index plane;      ///< From plane to plane.
  Index origin;     ///< The start of the first row.
  Index size;       ///< The length of a field.

 private:
  /// Fields that share a buffer start five cache lines apart within a page, so that they do not evict each other.
  static Index staggered(Index length) {
    constexpr Index page = 1024;
    return length < 4 * page ? length : round_up(length, page) + 5 * vector_width;
  }
};

}  // namespace multirung
