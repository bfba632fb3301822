#include "derived/passes.hpp"
#include "grid/exact_stencil.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

MULTIRUNG_KERNEL Longs is_solid(const std::uint8_t* kinds) { return load_widened<Doubles>(kinds) != int{void_cell}; }

/// The harmonic mean of k and k' has the derivative 2 (k' / (k + k'))^2 by k.
MULTIRUNG_KERNEL Doubles slope_of_mean(const double* k, const std::uint8_t* kinds, Index at, Index other) {
  if (k == nullptr) return where(is_solid(kinds + other), broadcast<Doubles>(0.5));
  const Doubles theirs = load<Doubles>(k + other);
  const Doubles share = theirs / (load<Doubles>(k + at) + theirs);
  return where(theirs > 0, 2 * share * share);
}

struct CompiledGradientPasses final : GradientPasses {
  void by_k(const Medium& medium, int first, int last, const double* u, const double* v, Index start,
            double* row) const override {
    const std::uint8_t* kinds = medium.kinds;
    for (Index x = 0, at = start, length = medium.n[2]; x < length; x += double_lanes, at += double_lanes) {
      Doubles sum{};
      for (int axis = first; axis < last; ++axis) {
        if (medium.n[axis] == 1) continue;
        for (const Index other : {at - medium.box.stride[axis], at + medium.box.stride[axis]}) {
          sum += medium.per_area[axis] * slope_of_mean(medium.k_of[axis], kinds, at, other) *
                 by_conductance(load<Doubles>(u + at), load<Doubles>(v + at), load<Doubles>(u + other),
                                load<Doubles>(v + other));
        }
      }
      store_first(row + x, length - x, where(is_solid(kinds + at), sum));
    }
  }

  void by_value(const Medium& medium, const double* v, Index start, const double* by_u, double* row) const override {
    with_exact_stencil(medium, 1, [&](const auto& exact) {
      for (Index x = 0, at = start, length = medium.n[2]; x < length; x += double_lanes, at += double_lanes) {
        const Longs fixed = exact.kind(at) == int{fixed_cell};
        Doubles sum = load_first(by_u + x, length - x);
        for (int axis = 0; axis < 3 && any(fixed); ++axis) {
          sum += exact.template towards<-1>(at, axis) * load<Doubles>(v + at - exact.stride[axis]) +
                 exact.template towards<1>(at, axis) * load<Doubles>(v + at + exact.stride[axis]);
        }
        store_first(row + x, length - x, where(fixed, sum));
      }
    });
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GradientPasses& compiled_for<GradientPasses, this_isa>() {
  static constexpr CompiledGradientPasses passes;
  return passes;
}

}  // namespace multirung
