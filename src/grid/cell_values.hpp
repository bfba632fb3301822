// Fields in double precision and natural order.
#pragma once

#include <span>

#include "backend/team.hpp"
#include "grid/frame.hpp"

namespace multirung {

/// A view of one, such as the iterate.
struct Iterate {
  [[nodiscard]] MULTIRUNG_ANYWHERE double* row(Index k, Index j) const { return data + k * plane + j * pitch; }
  /// From a cell on to the end of its row.
  [[nodiscard]] MULTIRUNG_ANYWHERE double* from(const Triple& cell) const { return row(cell[0], cell[1]) + cell[2]; }
  MULTIRUNG_ANYWHERE double& operator[](const Triple& cell) const { return *from(cell); }

  double* data;
  Index plane;
  Index pitch;
};

/// One with no padding, in a buffer of its own: the host's, or a team's.
struct CellValues {
  explicit CellValues(const Triple& n) : CellValues(n, Buffer<double>(n[0] * n[1] * n[2])) {}
  CellValues(const Triple& n, const Team& team) : CellValues(n, team.allocate<double>(n[0] * n[1] * n[2])) {}
  CellValues(const Triple& n, Buffer<double> buffer)
      : values(std::move(buffer)), iterate{values.data(), n[1] * n[2], n[2]} {}

  double& operator[](const Triple& cell) const { return iterate[cell]; }

  Buffer<double> values;
  Iterate iterate;
};

/// A field's values in the neighbours of cells: round the ends of the grid, and across the cuts.
class Surroundings {
 public:
  struct View {
    /// In the cell before (-1) or after (+1).
    [[nodiscard]] MULTIRUNG_KERNEL double beside(const Triple& cell, int axis, Index direction) const {
      if (beyond.is_crossed(cell, axis, direction)) return beyond.at(cell, axis, direction);
      return own[neighbour_of(cell, axis, direction, n)];
    }

    Iterate own;
    Triple n;
    Beyond<double>::View beyond;
  };

  /// All ranks must call it. It copies what lies across the cuts.
  Surroundings(Iterate values, const Partition& partition) : values_(values), n_(partition.n()) {
    partition.look_across(beyond_, [&](Face, const Triple& cell) { return values[cell]; });
  }

  [[nodiscard]] View view() const { return {values_, n_, beyond_.view}; }

 private:
  Iterate values_;
  Triple n_;
  Beyond<double> beyond_;
};

Field field_of(const CellValues& values, const Frame& frame);

/// Makes a team's values the host's.
CellValues move_to_host(CellValues values, const Frame& frame, const Team& team);

/// Copies a team's values to a C-order array, which may be its or the host's.
void copy_out(Iterate values, const Frame& frame, const Team& team, std::span<double> to);

}  // namespace multirung
