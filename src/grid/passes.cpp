#include "grid/passes.hpp"

#include <cmath>
#include <limits>

#include "backend/vector_loops.hpp"
#include "grid/exact_stencil.hpp"
#include "grid/stencil.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Returns 0, or NaN if a value that it took is not finite.
MULTIRUNG_LOOP Sums start_tile(const Layout& layout, const RightSideView& b, const FieldRows& start, Iterate u,
                               const Tile& tile) {
  Doubles check{};
  const double* value = nullptr;
  const double* guess = nullptr;
  for (Index j = tile.first; j < tile.last; ++j) {
    const Segment cells = own_cells(layout, tile, j);
    const Index count = cells.count;
    if (count <= 0) break;
    const std::uint8_t* kinds = b.grid.kinds + b.grid.box.at(cells.first);
    if (j == tile.first || !b.value.is_constant()) value = b.value.read(cells);
    if (j == tile.first || !start.is_constant()) guess = start.read(cells.in(tile.rooms[1]));
    // Fixed cells lie most often at the ends of a row.
    prefetch<1>(b.value.row_address(tile.k + 1, j));
    prefetch<1>(b.value.row_address(tile.k + 1, j) + count - 1);
    double* row = u.from(cells.first);
    for (Index x = 0; x < (on_gpu ? float_lanes : count); x += double_lanes) {
      const Longs kind = load_widened<Doubles>(kinds + x);
      Doubles first = where(kind == int{free_cell}, load_first(guess + x, count - x));
      // Most cells are not fixed, and their values need not be fetched.
      if (const Longs fixed = kind == int{fixed_cell}; any(fixed)) {
        first = choose(fixed, load_first(value + x, count - x), first);
      }
      store_first(row + x, count - x, first);
      check += first * 0;
      prefetch<1>(row + u.plane + x);
    }
  }
  return {total(check)};
}

/// u in the cells of a segment and in their neighbours. Beyond the grid a cell stands in for its own neighbour.
struct Neighbourhood {
  MULTIRUNG_KERNEL Neighbourhood(const Layout& layout, Iterate u, const Beyond<double>::View* beyond,
                                 const Segment& cells)
      : own(cells.room) {
    const double* values = u.from(cells.first);
    // From the cell at `place` along an axis to the one before (-1) or after (+1) it.
    const auto step = [&](int axis, Index place, Index direction) {
      const bool is_inside = place + direction >= 0 && place + direction < layout.n[axis];
      return direction * (is_inside ? 1 : layout.periodic[axis] ? 1 - layout.n[axis] : 0);
    };
    const auto& [k, j, first] = cells.first.items;
    const double west = values[step(2, first, -1)];
    const double east = values[cells.count - 1 + step(2, first + cells.count - 1, 1)];
    if constexpr (on_gpu) {
      for (int x = 0; x <= float_lanes; ++x) cells.room[x] = x < cells.count ? values[x] : east;
    } else {
      copy_values(values, cells.count, cells.room);
      cells.room[cells.count] = east;
    }
    cells.room[-1] = west;
    before = {values + step(0, k, -1) * u.plane, values + step(1, j, -1) * u.pitch};
    after = {values + step(0, k, 1) * u.plane, values + step(1, j, 1) * u.pitch};
    if (!on_gpu && beyond != nullptr) look_across(*beyond, cells);
  }

  MULTIRUNG_KERNEL void look_across(const Beyond<double>::View& beyond, const Segment& cells) {
    for (int axis = 0; axis < 2; ++axis) {
      if (beyond.is_crossed(cells.first, axis, -1)) before[axis] = &beyond.at(cells.first, axis, -1);
      if (beyond.is_crossed(cells.first, axis, 1)) after[axis] = &beyond.at(cells.first, axis, 1);
    }
    if (beyond.is_crossed(cells.first, 2, -1)) cells.room[-1] = beyond.at(cells.first, 2, -1);
    if (beyond.is_crossed(cells.cell(cells.count - 1), 2, 1)) cells.room[cells.count] = beyond.at(cells.first, 2, 1);
  }

  /// In the neighbours before (-1) or after (+1) the `count` cells from x on.
  template <int direction>
  [[nodiscard]] MULTIRUNG_KERNEL Doubles towards(Index x, Index count, int axis) const {
    if (axis == 2) return load<Doubles>(own + x + direction);
    return load_first((direction < 0 ? before[axis] : after[axis]) + x, count);
  }

  const double* own;
  SmallArray<const double*, 2> before;
  SmallArray<const double*, 2> after;
};

/// Returns the sums of the squares of the residual, of u, and of the largest term that the residual is made from,
/// and the product of 1 - u and the residual.
template <class Exact>
MULTIRUNG_LOOP Sums residual_tile(const Exact exact, const Layout layout, const RightSideView& b, Iterate u,
                                  const Beyond<double>::View* beyond, double per_unit, const ResidualSink r,
                                  const Tile& tile) {
  const MediumView& medium = b.grid;
  const double per_scale = 1 / medium.scale;
  Doubles residuals{};
  Doubles values{};
  Doubles terms{};
  Doubles products{};
  const Row in_room{0, on_gpu ? double_lanes : layout.half};
  for_each_row(layout, tile, [&](Row, Index j, Span span) {
    const Segment cells = own_cells(layout, tile, j);
    if (cells.count <= 0) return;
    const Index start = medium.box.at(cells.first);
    const double* source = b.read(cells.in(tile.rooms[0]));
    const double* ground = medium.grounds(cells.in(tile.rooms[1]));
    const Neighbourhood near(layout, u, beyond, cells.in(tile.rooms[2]));

    const auto balance = [&](const auto& A, Index x, Index count) {
      const auto free = A.is_free(start + x, count);
      const Doubles centre = load<Doubles>(near.own + x);
      Doubles diagonal = per_scale * load_first(ground + x, count);
      Doubles sum = per_scale * load_first(source + x, count) - diagonal * centre;
      for_each_axis<Exact::flat>([&](int axis) {
        const Doubles g_before = A.template towards<-1>(start + x, axis);
        const Doubles g_after = A.template towards<1>(start + x, axis);
        sum += g_before * (near.towards<-1>(x, count, axis) - centre) +
               g_after * (near.towards<1>(x, count, axis) - centre);
        diagonal += g_before + g_after;
      });
      const Doubles residual = where(free, sum * per_unit);
      const Doubles value = where(free, centre * per_unit);
      const Doubles term = diagonal * value;
      residuals += residual * residual;
      values += value * value;
      terms += term * term;
      products += (per_unit - value) * residual;
      return residual;
    };
    const double* next_source = b.f.row_address(tile.k + 1, j);
    const double* next_u = u.row(tile.k + 2, j);
    const bool is_packed = r.is_packed();
    auto* room = reinterpret_cast<float*>(tile.rooms[3]);
    const auto put = [&](Index x, Floats residuals_in_order) {
      if (is_packed) return store_in_order(room, in_room, x, residuals_in_order);
      const Row row = layout.row(cells.first[0], j);
      store_in_order(r.values, row, cells.first[2] + x, residuals_in_order);
      prefetch_pair(r.values, row, layout.plane + x / 2);
    };
    const auto balance_part = [&](const auto& A, const auto& part) {
      in_order(layout, part, [&](Index in_row) {
        const Index x = on_gpu ? 0 : in_row;
        if (is_packed && !any(load_widened<Floats>(exact.kinds + start + x, Aligned::to_value) != 0)) return;
        const auto finish = [&](Index first_count, Index second_count) {
          const Doubles lower = balance(A, x, first_count);
          put(x, narrow(lower, balance(A, x + double_lanes, second_count)));
        };
        prefetch<float_lanes>(next_source + x);
        prefetch<float_lanes>(next_u + x);
        const Index left = cells.count - x;
        if (!on_gpu && left >= float_lanes) return finish(double_lanes, double_lanes);
        finish(left, left - double_lanes);
      });
    };
    if constexpr (std::is_same_v<Exact, ExactStencil<MediumView::Conductivity::constant, Exact::flat>>) {
      if (!medium.has_void) span.open = {span.begin, span.end};
      for_each_part(exact, SolidStencil<Exact::flat>{exact}, span, balance_part);
    } else {
      balance_part(exact, span);
    }
    if (!is_packed) return;
    r.places.for_each_in(cells, [&](Index x, Index place) { r.values[place] = room[in_room.half(x % 2) + x / 2]; });
  });
  return {total(residuals), total(values), total(terms), total(products)};
}

/// The even and the odd cells of a vector of places.
using Pair = SmallArray<Floats, 2>;

/// u += unit (p + earlier), for the even and the odd cells at place i of a row.
MULTIRUNG_KERNEL void add_steps(double* values, Index length, Index i, double unit, const Pair& p,
                                const Pair& earlier) {
  const auto add = [&]<int half>(Constant<half>) {
    const auto in_order = [](const Pair& pair) {
      return shuffle<float_lanes, Alternating<half * double_lanes, float_lanes + half * double_lanes>>(pair[0],
                                                                                                       pair[1]);
    };
    const auto add_to = [&](Index x, Doubles sum) {
      store_first(values + x, length - x, load_first(values + x, length - x) + unit * sum);
    };
    add_to(2 * i + half * float_lanes, widen<0>(in_order(p)) + widen<0>(in_order(earlier)));
    add_to(2 * i + half * float_lanes + double_lanes, widen<1>(in_order(p)) + widen<1>(in_order(earlier)));
  };
  add(Constant<0>{});
  add(Constant<1>{});
}

/// p = a z + b p. If u has data, it gains both the old p and the new.
MULTIRUNG_LOOP void step_tile(const Layout layout, WorkVectors v, float a, float b, Iterate u, double unit,
                              const Tile& tile) {
  for_each_row(layout, tile, [&](Row row, Index j, Span span) {
    double* values = u.data != nullptr ? u.row(tile.k, j) : nullptr;
    for_each_place(
        span,
        [&](Index i) {
          Pair earlier{};
          Pair p{};
          for (const int parity : {0, 1}) {
            const Index at = layout.site(row, parity, i).at;
            if (b != 0 || values != nullptr) earlier[parity] = load<Floats>(v.p + at);
            // Equal values must stay equal: across a strong face, one last bit can outweigh the weak ones.
            store(v.p + at, p[parity] = multiply_add(a, load<Floats>(v.z + at), b * earlier[parity]));
          }
          if (values != nullptr) add_steps(values, layout.n[2], i, unit, p, earlier);
        },
        [&](Index i) {
          prefetch_pair(v.r, row, i - layout.plane);
          if (values != nullptr) prefetch<2 * float_lanes>(values + u.plane + 2 * i);
        });
  });
}

MULTIRUNG_LOOP void add_step_tile(const Layout layout, const float* p, Iterate u, double unit, const Tile& tile) {
  for_each_row(layout, tile, [&](Row row, Index j, Span span) {
    for_each_place(span, [&](Index i) {
      const Pair step{load<Floats>(p + layout.site(row, 0, i).at), load<Floats>(p + layout.site(row, 1, i).at)};
      add_steps(u.row(tile.k, j), layout.n[2], i, unit, step, {});
      prefetch_pair(p, row, i + layout.plane);
    });
  });
}

/// r -= A p. Returns p A p and the sums of the squares of p and r.
template <class Stencil>
MULTIRUNG_LOOP Sums update_residual_tile(const Stencil stencil, WorkVectors v, const Tile& tile) {
  Floats pAp{};
  Floats pp{};
  Floats rr{};
  for_each_pair(
      stencil, tile,
      [&](const auto& A, Row row, Index, Index i) {
        for (const int parity : {1, 0}) {
          const Site cell = A.layout.site(row, parity, i);
          const Floats p = where(A.template active<Floats>(cell.at), load<Floats>(v.p + cell.at));
          const Floats Ap = product_at(A, v.p, cell);
          const Floats r = load<Floats>(v.r + cell.at) - Ap;
          store(v.r + cell.at, r);
          pAp += p * Ap;
          pp += p * p;
          rr += r * r;
        }
      },
      [&](const auto& A, Row row, Index i) {
        const Index ahead = i + 2 * A.layout.plane;
        prefetch_pair(v.z, row, ahead);
        prefetch_pair(v.p, row, ahead);
        for (const int part : {0, 1, 2, 3}) prefetch_part(A, part, row, ahead);
      });
  return {total(pAp), total(pp), total(rr)};
}

struct CompiledGridPasses final : GridPasses {
  TrueNorms true_residual(const Traversal& traversal, const RightSide& b, const Preparation& first, Iterate u,
                          double unit, ResidualSink r) const override {
    const Layout& layout = traversal.layout();
    const int stages = first.start != nullptr || first.owed.step != nullptr ? 2 : 1;
    Beyond<double> rim;
    const Beyond<double>::View* beyond = layout.is_cut() ? &rim.view : nullptr;
    const auto look_across = [&] {
      traversal.partition().look_across(rim, [&](Face, const Triple& cell) { return u[cell]; });
    };
    const FunctionRef<void()> exchange = look_across;
    if (stages == 1) exchange();
    const Chain chain{.stages = stages, .has_rooms = true, .ends_by_reading = true, .exchange = &exchange};
    const Sums own = with_exact_stencil(b.grid, 1 / b.grid.scale, [&]<class Exact>(const Exact& exact) {
      return run_chain(traversal, chain, [&](const Stage& stage) {
        if (stage.index + 1 == stages)
          return stage.run_in_order<residual_tile<Exact>>(exact, layout, b, u, beyond, 1 / unit, r);
        if (first.start != nullptr) return stage.run_in_order<start_tile>(layout, b, *first.start, u);
        return stage.run<add_step_tile>(layout, first.owed.step, u, first.owed.unit);
      });
    });
    const Sums sums = traversal.team().ranks().total(own);
    return {std::sqrt(sums[0]), std::sqrt(sums[1]), std::numeric_limits<double>::epsilon() * std::sqrt(sums[2]),
            sums[3]};
  }

  void add_step(const Traversal& traversal, const float* p, Iterate u, double unit) const override {
    over_tiles<add_step_tile>(traversal, traversal.layout(), p, u, unit);
  }

  Step advance(const GridOperator& A, WorkVectors vectors, float a, float b, Iterate u, double unit) const override {
    const Sums own = with_finest_stencil(A, [&]<class Stencil>(const Stencil& stencil) {
      return run_chain(A.traversal(), {.stages = 2, .field = vectors.p, .ends_by_reading = true},
                       [&](const Stage& stage) {
                         if (stage.index == 1) return stage.run<update_residual_tile<Stencil>>(stencil, vectors);
                         return stage.run<step_tile>(stencil.layout, vectors, a, b, u, unit);
                       });
    });
    const Sums sums = A.team().ranks().total(own);
    return {sums[0], std::sqrt(sums[1]), std::sqrt(sums[2])};
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GridPasses& compiled_for<GridPasses, this_isa>() {
  static constexpr CompiledGridPasses passes;
  return passes;
}

}  // namespace multirung
