// What an outer iteration needs of the finest level, however that level is stored.
#pragma once

#include "grid/right_side.hpp"
#include "iterate/system.hpp"

namespace multirung {

/// The double-precision iterate, in natural order with no padding.
struct Iterate {
  [[nodiscard]] double* row(Index k, Index j) const { return data + k * plane + j * pitch; }

  double* data;
  Index plane;
  Index pitch;
};

/// A field in natural order, in a buffer of its own.
struct CellValues {
  explicit CellValues(const Triple& n) : values(n[0] * n[1] * n[2]), iterate{values.data(), n[1] * n[2], n[2]} {}
  double& operator[](const Triple& cell) const { return iterate.row(cell[0], cell[1])[cell[2]]; }

  Buffer<double> values;
  Iterate iterate;
};

/// The passes of `System`, on the level's own r, z and p. A is divided by the medium's scale, and the work vectors and
/// all norms count in `unit`.
class Finest {
 public:
  virtual ~Finest() = default;

  /// With `start`, u is first set to the fixed values, and to the start in free cells. A value that is not finite, in a
  /// cell where it matters, makes the residual's norm so.
  virtual TrueNorms true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) = 0;
  /// Brings u up to date, if it lacks a step. `true_residual` does so too.
  virtual void settle(Iterate /*u*/) {}
  virtual Products measure(bool with_step) = 0;
  virtual Step advance(float a, float b, Iterate u, double unit) = 0;
};

}  // namespace multirung
