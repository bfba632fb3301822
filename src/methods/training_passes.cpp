#include "methods/field_passes.hpp"
#include "methods/taps.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

template <bool flat>
[[gnu::flatten]] void correlate_cells(const Layout layout, const float* x, const float* y, KernelGradient& sums) {
  std::array<Floats, 27> lanes{};
  for_each_cell(with(layout.n, 2, 1), [&](const Triple& row) {
    for (const int parity : {1, 0}) {
      for (Index i = 0; 2 * i + parity < layout.n[2]; i += float_lanes) {
        const Site cell = layout.site(layout.row(row[0], row[1]), parity, i);
        const Floats weight = load<Floats>(y + cell.at);
        for_each_tap<flat>(layout, x, cell, [&](int tap, Floats values) { lanes[tap] += weight * values; });
      }
    }
  });
#pragma GCC unroll 27
  for (int tap = 0; tap < 27; ++tap) sums[tap] += flat && tap / 3 % 3 != 1 ? 0 : total(lanes[tap]);
}

struct CompiledTrainingPasses final : TrainingPasses {
  double dot(const float* x, const float* y, Index begin, Index end) const override {
    Doubles sum{};
    for (Index i = begin; i < end; i += float_lanes) {
      const Floats a = load<Floats>(x + i);
      const Floats b = load<Floats>(y + i);
      sum += widen<0>(a) * widen<0>(b) + widen<1>(a) * widen<1>(b);
    }
    return total(sum);
  }

  void correlate(const Layout& layout, const float* x, const float* y, KernelGradient& sums) const override {
    (layout.flat() ? correlate_cells<true> : correlate_cells<false>)(layout, x, y, sums);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const TrainingPasses& compiled_for<TrainingPasses, this_isa>() {
  static constexpr CompiledTrainingPasses passes;
  return passes;
}

}  // namespace multirung
