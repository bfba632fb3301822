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
  for_each_pair(stencil, tile, [&](const auto& A, Row row, Index, Index i) {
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
  for_each_vector(stencil, tile, [=](const auto& A, Site cell) { store(Ax + cell.at, product_at(A, x, cell)); });
}

/// [begin, end) counts through the places of one row after another.
template <bool flat>
MULTIRUNG_LOOP void convolve_places(const Layout layout, const float* mask, const Kernel kernel, const float* x,
                                    float* out, Index begin, Index end) {
  Index k = begin / layout.half / layout.n[1];
  Index j = begin / layout.half % layout.n[1];
  for (Index first = begin % layout.half, left = end - begin; left > 0; left -= layout.half - first, first = 0) {
    for (const int parity : {1, 0}) {
      for (Index i = first; i < first + left && 2 * i + parity < layout.n[2]; i += float_lanes) {
        const Site cell = layout.site(layout.row(k, j), parity, i);
        SmallArray<Floats, 3> sums{};
        for_each_tap<flat>(layout, x, cell, [&](int tap, Floats values) { sums[tap % 3] += kernel[tap] * values; });
        store(out + cell.at, where(load<Floats>(mask + cell.at) != 0, sums[0] + sums[1] + sums[2]));
      }
    }
    if (++j < layout.n[1]) continue;
    j = 0;
    ++k;
  }
}

struct CompiledFieldPasses final : FieldPasses {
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

  void convolve(const Team& team, const Layout& layout, const float* mask, const Kernel& kernel, const float* x,
                float* out) const override {
    const Extent places{0, layout.n[0] * layout.n[1] * layout.half, 2};
    layout.flat() ? over_vectors<convolve_places<true>>(team, places, layout, mask, kernel, x, out)
                  : over_vectors<convolve_places<false>>(team, places, layout, mask, kernel, x, out);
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
