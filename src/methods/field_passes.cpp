#include "methods/field_passes.hpp"

#include "grid/stencil.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Calls `visit(stencil, cell)` for each vector of cells in the spans.
template <class Visit>
void for_each_vector(const GridOperator& of, const Visit& visit) {
  with_finest_stencil(of, [&](const auto& stencil) {
    of.traversal().run({}, [&](const Tile& tile) {
      for_each_pair(stencil, tile, [&](const auto& A, Index row, Index, Index i) {
        for (const int parity : {1, 0}) visit(A, A.layout.site(row, parity, i));
      });
      return Sums{};
    });
  });
}

/// Calls `visit(cell)` for each vector of cells in rows [begin, end).
template <class Visit>
MULTIRUNG_KERNEL void for_each_vector(const Layout& layout, Index begin, Index end, const Visit& visit) {
  for (Index k = begin / layout.n[1], j = begin % layout.n[1], row = begin; row < end; ++row) {
    for (const int parity : {1, 0}) {
      for (Index i = 0; 2 * i + parity < layout.n[2]; i += float_lanes) visit(layout.site(layout.row(k, j), parity, i));
    }
    if (++j < layout.n[1]) continue;
    j = 0;
    ++k;
  }
}

/// Calls `visit(tap, neighbours)` for each entry of a kernel.
template <bool flat, class Visit>
MULTIRUNG_KERNEL void for_each_tap(const Layout& layout, const float* x, Site cell, const Visit& visit) {
#pragma GCC unroll 9
  for (int row = flat ? 1 : 0; row < 9; row += flat ? 3 : 1) {
    const float* shifted = x + (row / 3 - 1) * layout.plane + (row % 3 - 1) * layout.pitch;
    visit(3 * row, load<Floats>(shifted + cell.west));
    visit(3 * row + 1, load<Floats>(shifted + cell.at));
    visit(3 * row + 2, load<Floats>(shifted + cell.west + 1));
  }
}

template <bool flat>
[[gnu::flatten]] void convolve_rows(const Layout layout, const float* mask, const Kernel kernel, const float* x,
                                    float* out, Index begin, Index end) {
  for_each_vector(layout, begin, end, [&](Site cell) {
    std::array<Floats, 3> sums{};
    for_each_tap<flat>(layout, x, cell, [&](int tap, Floats values) { sums[tap % 3] += kernel[tap] * values; });
    store(out + cell.at, where(load<Floats>(mask + cell.at) != 0, sums[0] + sums[1] + sums[2]));
  });
}

template <bool flat>
[[gnu::flatten]] void correlate_rows(const Layout layout, const float* x, const float* y, KernelGradient& sums,
                                     Index begin, Index end) {
  std::array<Floats, 27> lanes{};
  for_each_vector(layout, begin, end, [&](Site cell) {
    const Floats weight = load<Floats>(y + cell.at);
    for_each_tap<flat>(layout, x, cell, [&](int tap, Floats values) { lanes[tap] += weight * values; });
  });
#pragma GCC unroll 27
  for (int tap = 0; tap < 27; ++tap) sums[tap] += flat && tap / 3 % 3 != 1 ? 0 : total(lanes[tap]);
}

class Passes final : public FieldPasses {
  void describe(const GridOperator& of, float* mask, float* inverse_diagonal) const override {
    for_each_vector(of, [=](const auto& A, Site cell) {
      const Floats one = where(A.template active<Floats>(cell.at), broadcast<Floats>(1.0F));
      store(mask + cell.at, one);
      store(inverse_diagonal + cell.at, where(one != 0, one / A.template diagonal<Floats>(cell)));
    });
  }

  void apply(const GridOperator& of, const float* x, float* Ax) const override {
    for_each_vector(of, [=](const auto& A, Site cell) {
      store(Ax + cell.at, where(A.template active<Floats>(cell.at), A.template apply<Floats>(x, cell)));
    });
  }

  void combine(float a, const float* x, float b, const float* y, float* out, Index begin, Index end) const override {
    for (Index i = begin * vector_width; i < end * vector_width; i += float_lanes) {
      store(out + i, a * load<Floats>(x + i) + b * load<Floats>(y + i));
    }
  }

  void multiply(float a, const float* x, const float* y, float* out, Index begin, Index end) const override {
    for (Index i = begin * vector_width; i < end * vector_width; i += float_lanes) {
      store(out + i, a * load<Floats>(x + i) * load<Floats>(y + i));
    }
  }

  double dot(const float* x, const float* y, Index begin, Index end) const override {
    Doubles sum{};
    for (Index i = begin * vector_width; i < end * vector_width; i += float_lanes) {
      const Floats a = load<Floats>(x + i);
      const Floats b = load<Floats>(y + i);
      sum += widen<0>(a) * widen<0>(b) + widen<1>(a) * widen<1>(b);
    }
    return total(sum);
  }

  void convolve(const Layout& layout, const float* mask, const Kernel& kernel, const float* x, float* out, Index begin,
                Index end) const override {
    (layout.flat() ? convolve_rows<true> : convolve_rows<false>)(layout, mask, kernel, x, out, begin, end);
  }

  void correlate(const Layout& layout, const float* x, const float* y, KernelGradient& sums, Index begin,
                 Index end) const override {
    (layout.flat() ? correlate_rows<true> : correlate_rows<false>)(layout, x, y, sums, begin, end);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const FieldPasses& compiled_for<FieldPasses, this_isa>() {
  static constexpr Passes passes;
  return passes;
}

}  // namespace multirung
