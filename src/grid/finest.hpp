// What an outer iteration needs of the finest level, however that level is stored.
#pragma once

#include "backend/algebra.hpp"
#include "grid/cell_values.hpp"
#include "grid/right_side.hpp"
#include "iterate/system.hpp"

namespace multirung {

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

  /// On the work vectors.
  [[nodiscard]] virtual Algebra algebra() const = 0;
  [[nodiscard]] virtual OpenVectors open_vectors() const = 0;
  virtual void negated_product() = 0;
  virtual void add(double weight, const float* direction, Iterate u) = 0;
};

}  // namespace multirung
