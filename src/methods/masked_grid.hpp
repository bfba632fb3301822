// The algebra of single-precision fields on one grid.
#pragma once

#include "backend/algebra.hpp"
#include "methods/field_passes.hpp"

namespace multirung {

/// Fields are 0 outside the grid. A layer takes that for its padding, on a periodic axis too.
class MaskedGrid : public Algebra {
 public:
  /// With no active cell yet.
  MaskedGrid(const Layout& layout, const Team& workers)
      : Algebra{workers, layout.size}, layout_(layout), mask_(workers.allocate_once<float>(layout.size)) {}

  /// The grid of the even nodes.
  [[nodiscard]] MaskedGrid coarsened() const;

  [[nodiscard]] Buffer<float> make_field() const { return team.allocate_once<float>(length); }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// G: 1 in the active cells.
  [[nodiscard]] float* mask() const { return mask_.data(); }

  /// For training, on the host.
  [[nodiscard]] double exact_dot(const float* x, const float* y) const;

  /// out = G (kernel * x)
  void convolve(const Kernel& kernel, const float* x, float* out) const;
  /// Adds the derivative of y . (kernel * x) by the kernel, on the host.
  void correlate(const float* x, const float* y, KernelGradient& sums) const;

  /// Takes the even nodes of a field on the finer grid.
  void subsample(const MaskedGrid& finer, const float* fine, float* coarse) const;
  /// The transpose of that. It writes only the even nodes.
  void spread(const MaskedGrid& finer, const float* coarse, float* fine) const;

 private:
  Layout layout_;
  Buffer<float> mask_;
};

/// A grid with its operator.
class OperatorGrid : public MaskedGrid {
 public:
  explicit OperatorGrid(const GridOperator& A);

  /// out = a x / diagonal. For a residual, that is Jacobi's step.
  void scale(double a, const float* x, float* out) const { multiply(a, x, inverse_diagonal_.data(), out); }
  void apply(const float* x, float* Ax) const;

 private:
  const GridOperator& A_;
  Buffer<float> inverse_diagonal_;
  Buffer<float> wrapped_;
};

/// Interpolates linearly between the even nodes of a field that is 0 in the others.
constexpr Kernel linear_interpolation = [] {
  Kernel kernel{};
  for (int tap = 0; tap < 27; ++tap) {
    kernel[tap] = (tap / 9 == 1 ? 1 : 0.5F) * (tap / 3 % 3 == 1 ? 1 : 0.5F) * (tap % 3 == 1 ? 1 : 0.5F);
  }
  return kernel;
}();

}  // namespace multirung
