// Checks a problem's side conditions, and turns them into what they do to the cells beside them.
#pragma once

#include <string>

#include "grid/medium.hpp"

namespace multirung {

/// An axis of one cell never counts as periodic.
AxisFlags periodic_axes(const Frame& frame, const Problem& problem);

/// The caller's conductivities on the faces across one axis.
struct GivenFaces {
  Field values;
  std::string name;
  /// Between two Neumann sides, the faces on them may be left out.
  bool inner_only;
  Triple box;
};

/// Refuses a wrong shape.
GivenFaces given_faces(const Frame& frame, const Problem& problem, int axis);

/// The medium's cells and k must have been read.
OwnedSides read_sides(const Medium& medium, const Problem& problem);

/// Gives the medium the problem's sides, unless they would change A. Returns whether it did.
bool replace_side_values(Medium& medium, const Problem& problem);

}  // namespace multirung
