// The passes over the finest grid that an outer iteration needs, and those that build an operator.
#pragma once

#include "backend/isa.hpp"
#include "grid/coefficients.hpp"
#include "grid/finest.hpp"
#include "grid/medium.hpp"
#include "grid/packing.hpp"

namespace multirung {

/// The single-precision vectors of the outer iteration, in the operator's layout.
struct WorkVectors {
  float* r;
  float* z;
  float* p;
};

/// A step that u still lacks, if any.
struct Owed {
  const float* step = nullptr;
  double unit = 0;
};

/// What is done to u just ahead of its residual, in the same pass: a start, or a step.
struct Preparation {
  const FieldRows* start = nullptr;
  Owed owed{};
};

/// Where a residual goes: into a field of the grid's layout, or with places into a graph's vector.
struct ResidualSink {
  [[nodiscard]] MULTIRUNG_KERNEL bool is_packed() const { return places.place_of_node != nullptr; }

  float* values;
  NodePlaces places{};
};

class OperatorPasses {
 public:
  /// Fills in a variable operator's faces, walls and masses.
  virtual void discretise(const Medium& medium, GridOperator& A) const = 0;
  virtual void find_ground(GridOperator& A) const = 0;
  /// Where an axis of odd length wraps round, cells of one colour meet. Returns the largest share of a cell's diagonal
  /// that such faces have.
  [[nodiscard]] virtual float share_of_seams(const GridOperator& A) const = 0;

 protected:
  ~OperatorPasses() = default;
};

class GridPasses {
 public:
  /// As in `Finest`.
  virtual TrueNorms true_residual(const Traversal& traversal, const RightSide& b, const Preparation& first, Iterate u,
                                  double unit, ResidualSink r) const = 0;

  /// p = a z + b p;  r -= A p. If u has data, it gains both the old p and the new.
  virtual Step advance(const GridOperator& A, WorkVectors vectors, float a, float b, Iterate u, double unit) const = 0;

  /// u += unit p
  virtual void add_step(const Traversal& traversal, const float* p, Iterate u, double unit) const = 0;

 protected:
  ~GridPasses() = default;
};

}  // namespace multirung
