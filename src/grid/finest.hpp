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
  CellValues(const Triple& n, const Team& team)
      : values(team.allocate<double>(n[0] * n[1] * n[2])), iterate{values.data(), n[1] * n[2], n[2]} {}
  double& operator[](const Triple& cell) const { return iterate.row(cell[0], cell[1])[cell[2]]; }

  Buffer<double> values;
  Iterate iterate;
};

inline Field field_of(const CellValues& values, const Frame& frame) {
  constexpr Index size = sizeof(double);
  const Shape strides = frame.to_array_order({values.iterate.plane * size, values.iterate.pitch * size, size});
  return {values.values.data(), Type::float64, frame.shape(), strides};
}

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

  /// The length of each work vector.
  [[nodiscard]] virtual Index length() const = 0;
  [[nodiscard]] virtual OpenVectors open_vectors() const = 0;
  virtual void negated_product() = 0;
  virtual void add(double weight, const float* direction, Iterate u) = 0;
};

}  // namespace multirung
