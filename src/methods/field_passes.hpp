// Passes over whole fields in a grid's layout, for the simple methods and the networks.
#pragma once

#include <array>

#include "backend/isa.hpp"
#include "grid/coefficients.hpp"

namespace multirung {

/// Three by three by three weights, in C order over the library's axes. A flat grid reads only the middle of axis 1.
using Kernel = SmallArray<float, 27>;
using KernelGradient = std::array<double, 27>;

class FieldPasses {
 public:
  /// 1 in the active cells, and 1 / diagonal there.
  virtual void describe(const GridOperator& A, float* mask, float* inverse_diagonal) const = 0;
  /// The ghosts of x must be up to date.
  virtual void apply(const GridOperator& A, const float* x, float* Ax) const = 0;

  /// out_i = sum over offsets d of kernel_d x_(i+d) where the mask is set, and 0 elsewhere.
  virtual void convolve(const Team& team, const Layout& layout, const float* mask, const Kernel& kernel, const float* x,
                        float* out) const = 0;

 protected:
  ~FieldPasses() = default;
};

/// Training runs on the CPU alone.
class TrainingPasses {
 public:
  /// In double precision throughout, over values [begin, end).
  virtual double dot(const float* x, const float* y, Index begin, Index end) const = 0;
  /// Adds the sum over cells i of y_i x_(i+d) to the entry of each offset d.
  virtual void correlate(const Layout& layout, const float* x, const float* y, KernelGradient& sums) const = 0;

 protected:
  ~TrainingPasses() = default;
};

}  // namespace multirung
