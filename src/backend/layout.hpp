// Where a grid's single-precision fields lie in memory.
#pragma once

#include <algorithm>
#include <multirung/field.hpp>

#include "backend/cells.hpp"

namespace multirung {

/// The widest vector holds this many floats. Every back end uses the same padding.
constexpr Index vector_width = 16;

/// Where the two halves of a row begin.
struct Row {
  [[nodiscard]] MULTIRUNG_ANYWHERE Index half(Index parity) const { return parity == 0 ? even : odd; }

  Index even;
  Index odd;
};

/// A cell of a field, or a vector of cells of one parity.
struct Site {
  Index at;
  /// The same place in the other colour's array. Its neighbours in other rows lie a pitch or a plane from there.
  Index across;
  /// The cell before it in its row. The cell after it is at `west + 1`.
  Index west;
};

/// A field is two arrays, one for each colour of a chequerboard, so that a sweep of one colour streams through memory
/// and fetches nothing that it does not use. A row's even cells are in one of them and its odd cells in the other, and
/// a restriction runs at unit stride too.
///
/// Ghost cells surround the grid: they hold 0, or a copy on a periodic axis or of another rank's cell. Those at the
/// ends of a row lie in its padding. If that is too short, a vector is added between a row's even cells and the odd
/// cells that follow them in their array. A flat grid, with one row in a plane, has no ghost rows.
struct Layout {
  Layout(const Triple& extents, const AxisFlags& wraps, const AxisFlags& is_cut = {}, const Triple& start = {})
      : n(extents),
        periodic{wraps[0] && n[0] > 1, wraps[1] && n[1] > 1, wraps[2] && n[2] > 1},
        cut(is_cut),
        is_shifted(((start[0] + start[1] + start[2]) & 1) != 0),
        half(half_row(n[2])),
        gap(flat() || periodic[2] || cut[2] || n[2] + 2 > 2 * half ? vector_width / 2 : 0),
        // Each step to a neighbour is `gap` more than whole vectors, and so is a change of colour. So halves are
        // aligned.
        pitch(half + gap),
        plane(pitch * (flat() ? 1 : (n[1] + 2) | 1)),
        origin(round_up(plane + (flat() ? 0 : pitch) + 1, vector_width)),
        colour(staggered(round_up(origin + plane * (n[0] + 1), vector_width) + vector_width, 34) + gap),
        size(staggered(2 * colour, 5)) {}

  MULTIRUNG_ANYWHERE static Index half_row(Index cells) { return round_up((cells + 1) / 2, vector_width); }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool flat() const { return !extends(1); }
  /// Whether cells have neighbours along an axis.
  [[nodiscard]] MULTIRUNG_ANYWHERE bool extends(int axis) const { return n[axis] > 1 || cut[axis]; }
  /// The parity of the red cells in a row.
  [[nodiscard]] MULTIRUNG_ANYWHERE Index red_in(Index k, Index j) const { return (k + j + (is_shifted ? 1 : 0)) & 1; }
  [[nodiscard]] bool is_cut() const { return cut[0] || cut[1] || cut[2]; }
  [[nodiscard]] MULTIRUNG_ANYWHERE bool wraps() const { return periodic[0] || periodic[1] || periodic[2]; }
  [[nodiscard]] Index cells() const { return n[0] * n[1] * n[2]; }

  [[nodiscard]] MULTIRUNG_ANYWHERE Row row(Index k, Index j) const {
    const Index start = origin + k * plane + j * pitch;
    const Index of_even = ((k + j) & 1) * colour;
    return {start + of_even, start + gap + colour - of_even};
  }

  /// Cell 2 i + parity of a row.
  [[nodiscard]] MULTIRUNG_ANYWHERE Site site(Row row, Index parity, Index i) const {
    const Index other = row.half(1 - parity) + i;
    return {row.half(parity) + i, other + (2 * parity - 1) * gap, other + parity - 1};
  }
  [[nodiscard]] MULTIRUNG_ANYWHERE Site site(const Triple& cell) const {
    return site(row(cell[0], cell[1]), cell[2] & 1, cell[2] >> 1);
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE Index before(Site cell, int axis) const {
    return axis == 2 ? cell.west : cell.across - (axis == 0 ? plane : pitch);
  }
  [[nodiscard]] MULTIRUNG_ANYWHERE Index after(Site cell, int axis) const {
    return axis == 2 ? cell.west + 1 : cell.across + (axis == 0 ? plane : pitch);
  }

  /// Refreshes the ghosts in plane k that copy rows [first, last). On a periodic axis 1 these must be all its rows.
  template <class T>
  void wrap_rows(T* field, Index k, Index first, Index last) const {
    for (Index j = first; periodic[2] && j < last; ++j) {
      field[site({k, j, -1}).at] = field[site({k, j, n[2] - 1}).at];
      field[site({k, j, n[2]}).at] = field[site({k, j, 0}).at];
    }
    if (!periodic[1]) return;
    copy_row(field, row(k, n[1] - 1), row(k, -1));
    copy_row(field, row(k, 0), row(k, n[1]));
  }

  template <class T>
  void wrap_planes(T* field) const {
    for (Index j = 0; periodic[0] && j < n[1]; ++j) {
      copy_row(field, row(n[0] - 1, j), row(-1, j));
      copy_row(field, row(0, j), row(n[0], j));
    }
  }

  Triple n;
  AxisFlags periodic;
  AxisFlags cut;    ///< Into the blocks of several ranks.
  bool is_shifted;  ///< Whether the first cell is black in the whole grid.
  Index half;       ///< The room for the cells of one parity in a row.
  Index gap;        ///< What the odd cells are moved on by.
  Index pitch;      ///< From row to row.
  Index plane;      ///< From plane to plane.
  Index origin;     ///< The start of the first row.
  Index colour;     ///< From one colour's array to the other's.
  Index size;       ///< The length of a field.

 private:
  template <class T>
  void copy_row(T* field, Row from, Row to) const {
    for (const int parity : {0, 1}) std::copy_n(field + from.half(parity), half, field + to.half(parity));
  }

  /// Arrays that share a buffer start some cache lines apart within a page, so that they do not evict each other.
  static Index staggered(Index length, Index lines) {
    constexpr Index page = 1024;
    return length < 4 * page ? length : round_up(length, page) + lines * vector_width;
  }
};

}  // namespace multirung
