#include "backend/algebra.hpp"
#include "backend/vector_loops.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

MULTIRUNG_LOOP void combine_values(float a, const float* x, float b, const float* y, float* out, Index begin,
                                   Index end) {
  for (Index i = begin; i < end; i += float_lanes) {
    store(out + i, a * load<Floats>(x + i) + (b != 0 ? b * load<Floats>(y + i) : Floats{}));
  }
}

MULTIRUNG_LOOP void multiply_values(float a, const float* x, const float* y, float* out, Index begin, Index end) {
  for (Index i = begin; i < end; i += float_lanes) store(out + i, a * load<Floats>(x + i) * load<Floats>(y + i));
}

MULTIRUNG_LOOP Sums dot_values(const float* x, const float* y, Index begin, Index end) {
  // On the CPU there are several sums, since an addition must wait for the one before it.
  SmallArray<Floats, on_gpu ? 1 : vector_width / float_lanes> sums{};
  for (Index i = begin; i < end;) {
    for (Floats& sum : sums) {
      sum += load<Floats>(x + i) * load<Floats>(y + i);
      i += float_lanes;
    }
  }
  Sums result{};
  for (const Floats& sum : sums) result[0] += total(sum);
  return result;
}

struct CompiledAlgebraPasses final : AlgebraPasses {
  void combine(const Team& team, Index length, float a, const float* x, float b, const float* y,
               float* out) const override {
    over_vectors<combine_values>(team, {0, length}, a, x, b, y, out);
  }

  void multiply(const Team& team, Index length, float a, const float* x, const float* y, float* out) const override {
    over_vectors<multiply_values>(team, {0, length}, a, x, y, out);
  }

  double dot(const Team& team, Index length, const float* x, const float* y) const override {
    return over_vectors<dot_values>(team, {0, length}, x, y)[0];
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const AlgebraPasses& compiled_for<AlgebraPasses, this_isa>() {
  static constexpr CompiledAlgebraPasses passes;
  return passes;
}

}  // namespace multirung
