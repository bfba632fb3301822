// The passes over the finest grid that an outer iteration needs, and those that build an operator.
#pragma once

#include "backend/isa.hpp"
#include "grid/coefficients.hpp"
#include "grid/medium.hpp"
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

/// The single-precision vectors of the outer iteration, in the operator's layout.
struct WorkVectors {
  float* r;
  float* z;
  float* p;
};

class GridPasses {
 public:
  /// Fills in a variable operator's faces, walls and masses.
  virtual void discretise(const Medium& medium, GridOperator& A) const = 0;
  virtual void find_ground(GridOperator& A) const = 0;

  /// r = (b - A u) / (the medium's scale times `unit`), from the medium itself. The norms are in `unit` too.
  /// With `start`, u is first set to the fixed values, and to the start in free cells. A value that is not finite, in a
  /// cell where it matters, makes the residual's norm so.
  virtual TrueNorms true_residual(const GridOperator& A, const RightSide& b, const FieldRows* start, Iterate u,
                                  double unit, float* r) const = 0;

  /// As in `System`, with all norms in `unit`.
  virtual Products measure(const GridOperator& A, WorkVectors vectors, bool with_step) const = 0;
  virtual Step advance(const GridOperator& A, WorkVectors vectors, float a, float b, Iterate u, double unit) const = 0;

 protected:
  ~GridPasses() = default;
};

}  // namespace multirung
