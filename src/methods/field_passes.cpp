#include "methods/field_passes.hpp"

#include "backend/vector_loops.hpp"
#include "grid/stencil.hpp"
#include "methods/taps.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Calls `visit(stencil, cell)` for each vector of cells in the spans.
template <class Stencil, class Visit>
MULTIRUNG_KERNEL void for_each_vector(const Stencil& stencil, const Tile& tile, const Visit& visit) {
  for_each_pair(stencil, tile, [&](const auto& A, Index row, Index, Index i) {
    for (const int parity : {1, 0}) visit(A, A.layout.site(row, parity, i));
  });
}

template <class Stencil>
MULTIRUNG_LOOP void describe_tile(const Stencil stencil, float* mask, float* inverse_diagonal, const Tile& tile) {
  for_each_vector(stencil, tile, [=](const auto& A, Site cell) {
    const Floats one = where(A.template active<Floats>(cell.at), broadcast<Floats>(1.0F));
    store(mask + cell.at, one);
    store(inverse_diagonal + cell.at, where(one != 0, one / A.template diagonal<Floats>(cell)));
  });
}

template <class Stencil>
MULTIRUNG_LOOP void apply_tile(const Stencil stencil, const float* x, float* Ax, const Tile& tile) {
  for_each_vector(stencil, tile, [=](const auto& A, Site cell) {
    store(Ax + cell.at, where(A.template active<Floats>(cell.at), A.template apply<Floats>(x, cell)));
  });
}

template <bool flat>
MULTIRUNG_LOOP void convolve_tile(const Layout layout, const float* mask, const Kernel kernel, const float* x,
                                  float* out, const Tile& tile) {
  for_each_row(layout, tile, [&](Index row, Index, Span span) {
    for (const int parity : {1, 0}) {
      for (Index i = span.begin; i < span.end && 2 * i + parity < layout.n[2]; i += float_lanes) {
        const Site cell = layout.site(row, parity, i);
        SmallArray<Floats, 3> sums{};
        for_each_tap<flat>(layout, x, cell, [&](int tap, Floats values) { sums[tap % 3] += kernel[tap] * values; });
        store(out + cell.at, where(load<Floats>(mask + cell.at) != 0, sums[0] + sums[1] + sums[2]));
      }
    }
  });
}

class CompiledFieldPasses final : public FieldPasses {
  void describe(const GridOperator& A, float* mask, float* inverse_diagonal) const override {
    with_finest_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
      over_tiles<describe_tile<Stencil>>(A.traversal(), stencil, mask, inverse_diagonal);
    });
  }

  void apply(const GridOperator& A, const float* x, float* Ax) const override {
    with_finest_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
      over_tiles<apply_tile<Stencil>>(A.traversal(), stencil, x, Ax);
    });
  }

  void convolve(const Traversal& grid, const float* mask, const Kernel& kernel, const float* x,
                float* out) const override {
    grid.layout().flat() ? over_tiles<convolve_tile<true>>(grid, grid.layout(), mask, kernel, x, out)
                         : over_tiles<convolve_tile<false>>(grid, grid.layout(), mask, kernel, x, out);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const FieldPasses& compiled_for<FieldPasses, this_isa>() {
  static constexpr CompiledFieldPasses passes;
  return passes;
}

}  // namespace multirung
