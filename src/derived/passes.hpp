// The arithmetic of a gradient that is worth vectors. u and the adjoint v lie in the medium's box.
#pragma once

#include "backend/isa.hpp"
#include "grid/medium.hpp"

namespace multirung {

/// The derivative of J by the conductance between two cells. V is a number or a vector of them.
template <class V>
[[gnu::always_inline]] inline V by_conductance(V u, V v, V other_u, V other_v) {
  return (other_v - v) * (u - other_u);
}

class GradientPasses {
 public:
  /// For the row of cells from `start` on: by the k that serves axes [first, last), through the inner faces.
  virtual void by_k(const Medium& medium, int first, int last, const double* u, const double* v, Index start,
                    double* row) const = 0;
  /// Adds, in the fixed cells of that row, the derivative by their values through their free neighbours. Clears the
  /// others.
  virtual void by_value(const Medium& medium, const double* v, Index start, const double* by_u, double* row) const = 0;

 protected:
  ~GradientPasses() = default;
};

}  // namespace multirung
