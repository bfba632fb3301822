#include <limits>

#include "grid/exact_stencil.hpp"
#include "grid/passes.hpp"
#include "grid/rows.hpp"
#include "grid/stencil.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

template <class Exact>
[[gnu::flatten]] void discretise_tile(const Exact exact, const Medium& medium, const GridOperator& A,
                                      const Rooms& rooms, const Tile& tile) {
  const Layout layout = A.layout();
  const VariableCoefficients to = A.variable();
  const Index length = layout.n[2];
  const double factor = 1 / medium.scale;
  double* sides = rooms.get(tile, 0);
  for_each_row(layout, tile, [&](Index row, Index j, Span span) {
    const Index start = medium.box.at({tile.k, j, 0});
    const auto fill = [&](float* field, const auto& value) {
      const auto in_free_cells = [&](Index x) {
        return where(exact.is_free(start + x, length - x), value(x, start + x));
      };
      in_order(layout, span, [&](Index x) {
        store_in_order(layout, field + row, x, narrow(in_free_cells(x), in_free_cells(x + double_lanes)));
      });
    };
    for_each_axis<Exact::flat>([&](int axis) {
      const Index step = exact.stride[axis];
      fill(to.faces[axis], [&](Index, Index at) {
        return where(exact.kind(at - step) == Index{free_cell}, exact.template towards<-1>(at, axis));
      });
      for (Index x = 0; x < length; ++x) sides[x] = 0;
      medium.add_sides(&Side::conductance, tile.k, j, sides, [&](const Side& side) { return side.axis == axis; });
      fill(to.walls[axis], [&](Index x, Index at) {
        Doubles wall = factor * load<Doubles>(sides + x);
        const Longs fixed_before = exact.kind(at - step) == Index{fixed_cell};
        const Longs fixed_after = exact.kind(at + step) == Index{fixed_cell};
        if (!any(Ints(fixed_before | fixed_after))) return wall;
        wall += where(fixed_before, exact.template towards<-1>(at, axis));
        return wall + where(fixed_after, exact.template towards<1>(at, axis));
      });
    });
    // The sides of an axis that a flat grid lacks act on every cell, as c does.
    for (Index x = 0; x < length; ++x) sides[x] = medium.mass_row(tile.k, j)[x];
    medium.add_sides(&Side::conductance, tile.k, j, sides,
                     [](const Side& side) { return Exact::flat && side.axis == 1; });
    fill(to.masses, [&](Index x, Index) { return factor * load<Doubles>(sides + x); });
  });
}

template <class Stencil>
[[gnu::flatten]] void find_ground_tile(const Stencil stencil, const Tile& tile) {
  const Layout& layout = stencil.layout;
  for_each_pair(stencil, tile, [&](const auto& A, Index row, Index, Index i) {
    for (const int parity : {1, 0}) {
      const Site cell = layout.site(row, parity, i);
      Floats sum = A.template mass<Floats>(cell);
      for_each_axis<Stencil::flat>([&](int axis) { sum += A.template wall<Floats>(cell, axis); });
      store(stencil.ground + cell.at, sum);
      constexpr float least = std::numeric_limits<float>::min();
      const Floats marked = magnitude(sum) >= least ? sum : broadcast<Floats>(least);
      store(stencil.ground + cell.at, where(magnitude(A.template diagonal<Floats>(cell)) >= least, marked));
    }
  });
  // Beyond the end of a row, a periodic ghost has a face and the last place may see one of the next row's.
  for (Index j = tile.first; j < tile.last; ++j) {
    for (const Index x : {layout.n[2], 2 * layout.half - 1}) {
      if (x >= layout.n[2]) stencil.ground[layout.site({tile.k, j, x}).at] = 0;
    }
  }
}

class Passes final : public OperatorPasses {
  void discretise(const Medium& medium, GridOperator& A) const override {
    const Rooms rooms(A.traversal(), 1);
    with_exact_stencil(medium, 1 / medium.scale, [&](const auto& exact) {
      A.traversal().run({}, [&](const Tile& tile) {
        discretise_tile(exact, medium, A, rooms, tile);
        return Sums{};
      });
    });
  }

  void find_ground(GridOperator& A) const override {
    const auto run = [&](const auto& stencil) {
      A.traversal().run({}, [&](const Tile& tile) {
        find_ground_tile(stencil, tile);
        return Sums{};
      });
    };
    A.is_coarse() ? with_stencil(A, A.coarse(), run) : with_stencil(A, A.variable(), run);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const OperatorPasses& compiled_for<OperatorPasses, this_isa>() {
  static constexpr Passes passes;
  return passes;
}

}  // namespace multirung
