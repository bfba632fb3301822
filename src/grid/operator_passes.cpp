#include "backend/vector_loops.hpp"
#include "grid/exact_stencil.hpp"
#include "grid/passes.hpp"
#include "grid/stencil.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

template <class Exact>
MULTIRUNG_LOOP void discretise_tile(const Exact exact, const MediumView& medium, const Layout layout,
                                    const VariableCoefficients<float> to, const Tile& tile) {
  const Index length = layout.n[2];
  const double factor = 1 / medium.scale;
  for_each_row(layout, tile, [&](Row row, Index j, Span span) {
    const Segment cells = own_cells(layout, tile, j);
    const Index start = medium.box.at({tile.k, j, 0});
    const auto from_room = [&](Index x) { return factor * load<Doubles>(cells.room + (x - cells.first[2])); };
    const auto fill = [&](float* field, const auto& value) {
      const auto in_free_cells = [&](Index x) {
        return where(exact.is_free(start + x, length - x), value(x, start + x));
      };
      in_order(layout, span, [&](Index x) {
        const Floats lanes = narrow(in_free_cells(x), in_free_cells(x + double_lanes));
        if (is_worth_storing(lanes)) store_in_order(field, row, x, lanes);
      });
    };
    for_each_axis<Exact::flat>([&](int axis) {
      const Index step = exact.stride[axis];
      fill(to.faces[axis], [&](Index, Index at) {
        return where(exact.kind(at - step) == int{free_cell}, exact.template towards<-1>(at, axis));
      });
      fill_values(cells.room, cells.count, 0.0);
      medium.add_sides(&Side::conductance, cells, [&](const Side& side) { return side.axis == axis; });
      fill(to.walls[axis], [&](Index x, Index at) {
        Doubles wall = from_room(x);
        const Longs fixed_before = exact.kind(at - step) == int{fixed_cell};
        const Longs fixed_after = exact.kind(at + step) == int{fixed_cell};
        if (!any(fixed_before | fixed_after)) return wall;
        wall += where(fixed_before, exact.template towards<-1>(at, axis));
        return wall + where(fixed_after, exact.template towards<1>(at, axis));
      });
    });
    // The sides of an axis that a flat grid lacks act on every cell, as c does.
    copy_values(medium.masses(cells.first), cells.count, cells.room);
    medium.add_sides(&Side::conductance, cells, [](const Side& side) { return Exact::flat && side.axis == 1; });
    fill(to.masses, [&](Index x, Index) { return from_room(x); });
  });
}

template <class Stencil>
MULTIRUNG_LOOP void find_ground_tile(const Stencil stencil, const Tile& tile) {
  const Layout& layout = stencil.layout;
  for_each_pair(stencil, tile, [&](const auto& A, Row row, Index, Index i) {
    for (const int parity : {1, 0}) {
      const Site cell = layout.site(row, parity, i);
      Floats sum = A.template mass<Floats>(cell);
      for_each_axis<Stencil::flat>([&](int axis) { sum += A.template wall<Floats>(cell, axis); });
      store(stencil.ground + cell.at, sum);
      const Floats marked = choose(magnitude(sum) >= least_float, sum, broadcast<Floats>(least_float));
      store(stencil.ground + cell.at, where(magnitude(A.template diagonal<Floats>(cell)) >= least_float, marked));
    }
  });
  // Beyond the end of a row, a periodic ghost has a face and the last place may see one of the next row's.
  for (Index j = tile.first; j < tile.last; ++j) {
    for (const Index x : {layout.n[2], 2 * layout.half - 1}) {
      if (x >= layout.n[2] && has_place(tile, x / 2)) stencil.ground[layout.site({tile.k, j, x}).at] = 0;
    }
  }
}

/// For each axis, whether its low and its high face are.
using Seams = PerAxis<SmallArray<bool, 2>>;

bool has_seam(const Partition& grid, int axis) { return grid.wraps()[axis] && grid.whole()[axis] % 2 == 1; }

template <class Stencil>
MULTIRUNG_KERNEL double share_of_seams_at(const Stencil& A, const Seams& is_seam, const Triple& cell) {
  const Layout& layout = A.layout;
  const Site site = layout.site(cell);
  if (!A.template active<float>(site.at)) return 0;
  float seams = 0;
  for_each_axis<Stencil::flat>([&](int axis) {
    if (is_seam[axis][0] && cell[axis] == 0) seams += A.template face<float>(site.at, axis);
    if (is_seam[axis][1] && cell[axis] == layout.n[axis] - 1)
      seams += A.template face<float>(layout.after(site, axis), axis);
  });
  return seams / A.template diagonal<float>(site);
}

/// Items are the cells of the first and the last layer across an axis, in turn.
template <class Stencil>
MULTIRUNG_ANYWHERE Largest weigh_seams(const Stencil& A, const Seams& is_seam, int axis, Index begin, Index end) {
  const Triple layer = with(A.layout.n, axis, 1);
  Largest share{};
  for (Index item = begin; item < smaller(end, 2 * layer[0] * layer[1] * layer[2]); ++item) {
    const Triple cell{item / 2 / layer[2] / layer[1], item / 2 / layer[2] % layer[1], item / 2 % layer[2]};
    share += {share_of_seams_at(A, is_seam, with(cell, axis, item % 2 * (A.layout.n[axis] - 1)))};
  }
  return share;
}

struct CompiledOperatorPasses final : OperatorPasses {
  void discretise(const Medium& medium, GridOperator& A) const override {
    with_exact_stencil(medium, 1 / medium.scale, [&]<class Exact>(const Exact& exact) {
      run_chain(A.traversal(), {.has_rooms = true}, [&](const Stage& stage) {
        return stage.run_in_order<discretise_tile<Exact>>(exact, medium, A.layout(), A.variable());
      });
    });
  }

  void find_ground(GridOperator& A) const override {
    const auto run = [&]<class Stencil>(const Stencil& stencil) {
      over_tiles<find_ground_tile<Stencil>>(A.traversal(), stencil);
    };
    A.is_coarse() ? with_stencil(A, A.coarse(), run) : with_stencil(A, A.variable(), run);
  }

  [[nodiscard]] float share_of_seams(const GridOperator& A) const override {
    Seams is_seam{};
    for (int side = 0; side < 6; ++side) {
      is_seam[side / 2][side % 2] = has_seam(A.partition(), side / 2) && A.partition().is_outer({side / 2, side % 2});
    }
    Largest share{};
    for (int axis = 0; axis < 3; ++axis) {
      if (!has_seam(A.partition(), axis)) continue;
      const Extent cells{0, round_up(2 * A.layout().cells() / A.layout().n[axis], vector_width)};
      share += with_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
        return over_vectors<weigh_seams<Stencil>>(A.team(), cells, stencil, is_seam, axis);
      });
    }
    return static_cast<float>(share[0]);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const OperatorPasses& compiled_for<OperatorPasses, this_isa>() {
  static constexpr CompiledOperatorPasses passes;
  return passes;
}

}  // namespace multirung
