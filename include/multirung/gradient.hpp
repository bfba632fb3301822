// The derivatives of a quantity J(u) by the inputs of the solve that gave u.
#pragma once

#include <multirung/report.hpp>
#include <vector>

namespace multirung {

/// Which derivatives to work out. The others are left empty.
struct Wanted {
  bool f = true;
  bool value = true;
  /// Or `faces`, if the problem has those.
  bool k = true;
  bool c = true;
};

/// Each array is in C order, and has an entry for each cell even where the input was a constant, whose derivative is
/// then the sum. Entries that have no meaning are 0.
struct Gradient {
  std::vector<double> f;
  std::vector<double> value;
  /// One array, or one for each axis if k was given so.
  std::vector<std::vector<double>> k;
  /// In place of `k`: for each axis, in the shape that was given. The two ends of a periodic axis get half each.
  std::vector<std::vector<double>> faces;
  std::vector<Shape> face_shapes;
  std::vector<double> c;
  Shape shape;
  /// Of the adjoint solve.
  Report report;
};

}  // namespace multirung
