#include "grid/passes.hpp"

#include <cmath>
#include <limits>

#include "grid/exact_stencil.hpp"
#include "grid/rows.hpp"
#include "grid/stencil.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Returns 0, or NaN if a value that it took is not finite.
[[gnu::flatten]] double start_tile(const RightSide& b, const FieldRows& start, Iterate u, const Rooms& rooms,
                                   const Tile& tile) {
  const Medium& medium = b.medium();
  const Index length = medium.n[2];
  Doubles check{};
  const double* value = nullptr;
  const double* guess = nullptr;
  for (Index j = tile.first; j < tile.last; ++j) {
    const std::uint8_t* kinds = &medium.kinds[medium.box.at({tile.k, j, 0})];
    if (j == tile.first || !b.value().is_constant()) value = b.value().row(tile.k, j, length, rooms.get(tile, 0));
    if (j == tile.first || !start.is_constant()) guess = start.row(tile.k, j, length, rooms.get(tile, 1));
    // Fixed cells lie most often at the ends of a row.
    prefetch<1>(b.value().row_address(tile.k + 1, j));
    prefetch<1>(b.value().row_address(tile.k + 1, j) + length - 1);
    double* row = u.row(tile.k, j);
    for (Index x = 0; x < length; x += double_lanes) {
      const Longs kind = load_bytes<Doubles>(kinds + x);
      Doubles first = where(kind == Index{free_cell}, load_first(guess + x, length - x));
      // Most cells are not fixed, and their values need not be fetched.
      if (const Longs fixed = kind == Index{fixed_cell}; any(Ints(fixed))) {
        first = fixed ? load_first(value + x, length - x) : first;
      }
      store_first(row + x, length - x, first);
      check += first * 0;
      prefetch<1>(row + u.plane + x);
    }
  }
  return total(check);
}

/// Returns the sums of the squares of the residual, of u, and of the largest term that the residual is made from,
/// and the product of 1 - u and the residual.
template <class Exact>
[[gnu::flatten]] Sums residual_tile(const Exact exact, const Layout layout, const RightSide& b, Iterate u, double unit,
                                    ResidualSink r, const Rooms& rooms, const Tile& tile) {
  const Medium& medium = b.medium();
  const Index length = layout.n[2];
  const double per_scale = 1 / medium.scale;
  const double per_unit = 1 / unit;
  const auto neighbour_row = [&](Triple cell, int axis, Index step) -> const double* {
    const Triple next = neighbour_of(cell, axis, step, layout.n);
    if (layout.periodic[axis] || next[axis] == cell[axis] + step) cell = next;
    return u.row(cell[0], cell[1]);
  };
  Doubles residuals{};
  Doubles values{};
  Doubles terms{};
  Doubles products{};
  for_each_row(layout, tile, [&](Index row, Index j, Span span) {
    const Triple place{tile.k, j, 0};
    const Index start = medium.box.at(place);
    const double* source = b.source_row(tile.k, j, rooms.get(tile, 0));
    const double* ground =
        medium.with_sides(&Side::conductance, tile.k, j, medium.mass_row(tile.k, j), rooms.get(tile, 1));
    double* own = rooms.get(tile, 2);
    std::memcpy(own, u.row(tile.k, j), length * sizeof(double));
    own[-1] = own[layout.periodic[2] ? length - 1 : 0];
    own[length] = own[layout.periodic[2] ? 0 : length - 1];
    const std::array before{neighbour_row(place, 0, -1), neighbour_row(place, 1, -1),
                            static_cast<const double*>(own - 1)};
    const std::array after{neighbour_row(place, 0, 1), neighbour_row(place, 1, 1), static_cast<const double*>(own + 1)};

    const auto balance = [&](const auto& A, Index x, Index count) {
      const auto free = A.is_free(start + x, count);
      const Doubles centre = load<Doubles>(own + x);
      Doubles diagonal = per_scale * load_first(ground + x, count);
      Doubles sum = per_scale * load_first(source + x, count) - diagonal * centre;
      for_each_axis<Exact::flat>([&](int axis) {
        const Doubles g_before = A.template towards<-1>(start + x, axis);
        const Doubles g_after = A.template towards<1>(start + x, axis);
        sum += g_before * (load_first(before[axis] + x, count) - centre) +
               g_after * (load_first(after[axis] + x, count) - centre);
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
    const double* next_source = b.f().row_address(tile.k + 1, j);
    const double* next_u = u.row(tile.k + 2, j);
    float* to = r.field != nullptr ? r.field + row : reinterpret_cast<float*>(rooms.get(tile, 3));
    const auto balance_part = [&](const auto& A, const auto& part) {
      in_order(layout, part, [&](Index x) {
        if (r.field == nullptr && !any(load_bytes<Floats>(exact.kinds + start + x))) return;
        const auto finish = [&](Index first_count, Index second_count) {
          const Doubles lower = balance(A, x, first_count);
          store_in_order(layout, to, x, narrow(lower, balance(A, x + double_lanes, second_count)));
        };
        prefetch<float_lanes>(next_source + x);
        prefetch<float_lanes>(next_u + x);
        prefetch<float_lanes>(to + layout.plane + x);
        if (length - x >= float_lanes) return finish(double_lanes, double_lanes);
        finish(length - x, length - x - double_lanes);
      });
    };
    if constexpr (std::is_same_v<Exact, ExactStencil<Medium::Conductivity::constant, Exact::flat>>) {
      if (!medium.has_void) span.open = {span.begin, span.end};
      for_each_part(exact, SolidStencil<Exact::flat>{exact}, span, balance_part);
    } else {
      balance_part(exact, span);
    }
    if (r.field == nullptr) (*r.take_row)(tile.k, j, to);
  });
  return {total(residuals), total(values), total(terms), total(products)};
}

/// u += unit (p + earlier), for the even and the odd cells at place i of a row.
MULTIRUNG_KERNEL void add_steps(double* values, Index length, Index i, double unit, const std::array<Floats, 2>& p,
                                const std::array<Floats, 2>& earlier) {
  const auto add = [&]<int half>(std::integral_constant<int, half>) {
    const auto in_order = [](const std::array<Floats, 2>& pair) {
      return shuffle<float_lanes, alternating<half * double_lanes, float_lanes + half * double_lanes>>(pair[0],
                                                                                                       pair[1]);
    };
    const auto add_to = [&](Index x, Doubles sum) {
      store_first(values + x, length - x, load_first(values + x, length - x) + unit * sum);
    };
    add_to(2 * i + half * float_lanes, widen<0>(in_order(p)) + widen<0>(in_order(earlier)));
    add_to(2 * i + half * float_lanes + double_lanes, widen<1>(in_order(p)) + widen<1>(in_order(earlier)));
  };
  add(std::integral_constant<int, 0>{});
  add(std::integral_constant<int, 1>{});
}

/// p = a z + b p. With `u`, it gains both the old p and the new.
[[gnu::flatten]] void step_tile(const Layout layout, WorkVectors v, float a, float b, const Iterate* u, double unit,
                                const Tile& tile) {
  for_each_row(layout, tile, [&](Index row, Index j, Span span) {
    double* values = u != nullptr ? u->row(tile.k, j) : nullptr;
    for_each_place(
        span,
        [&](Index i) {
          std::array<Floats, 2> earlier{};
          std::array<Floats, 2> p{};
          for (const int parity : {0, 1}) {
            const Index at = layout.site(row, parity, i).at;
            if (b != 0 || values != nullptr) earlier[parity] = load<Floats>(v.p + at);
            // Equal values must stay equal: across a strong face, one last bit can outweigh the weak ones.
            store(v.p + at, p[parity] = multiply_add(a, load<Floats>(v.z + at), b * earlier[parity]));
          }
          if (values != nullptr) add_steps(values, layout.n[2], i, unit, p, earlier);
        },
        [&](Index i) {
          prefetch<2 * float_lanes>(v.r + row + 2 * i - layout.plane);
          if (u != nullptr) prefetch<2 * float_lanes>(values + u->plane + 2 * i);
        });
  });
}

[[gnu::flatten]] void add_step_tile(const Layout layout, const float* p, Iterate u, double unit, const Tile& tile) {
  for_each_row(layout, tile, [&](Index row, Index j, Span span) {
    for_each_place(span, [&](Index i) {
      const std::array step{load<Floats>(p + layout.site(row, 0, i).at), load<Floats>(p + layout.site(row, 1, i).at)};
      add_steps(u.row(tile.k, j), layout.n[2], i, unit, step, {});
      prefetch<2 * float_lanes>(p + row + 2 * i + layout.plane);
    });
  });
}

/// r -= A p. Returns p A p and the sums of the squares of p and r.
template <class Stencil>
[[gnu::flatten]] Sums update_residual_tile(const Stencil stencil, WorkVectors v, const Tile& tile) {
  Floats pAp{};
  Floats pp{};
  Floats rr{};
  for_each_pair(
      stencil, tile,
      [&](const auto& A, Index row, Index, Index i) {
        for (const int parity : {1, 0}) {
          const Site cell = A.layout.site(row, parity, i);
          const auto active = A.template active<Floats>(cell.at);
          const Floats p = where(active, load<Floats>(v.p + cell.at));
          const Floats Ap = where(active, A.template apply<Floats>(v.p, cell));
          const Floats r = load<Floats>(v.r + cell.at) - Ap;
          store(v.r + cell.at, r);
          pAp += p * Ap;
          pp += p * p;
          rr += r * r;
        }
      },
      [&](const auto& A, Index row, Index i) {
        const Index ahead = row + 2 * i + 2 * A.layout.plane;
        prefetch<2 * float_lanes>(v.z + ahead);
        prefetch<2 * float_lanes>(v.p + ahead);
        for (const int part : {0, 1, 2, 3}) prefetch_part(A, part, ahead);
      });
  return {total(pAp), total(pp), total(rr)};
}

class Passes final : public GridPasses {
  TrueNorms true_residual(const Traversal& traversal, const RightSide& b, const Preparation& first, Iterate u,
                          double unit, ResidualSink r) const override {
    const Rooms rooms(traversal, 4);
    const int stages = first.start != nullptr || first.step != nullptr ? 2 : 1;
    const Sums sums = with_exact_stencil(b.medium(), 1 / b.medium().scale, [&](const auto& exact) {
      return traversal.run({.stages = stages}, [&](const Tile& tile) {
        if (tile.stage + 1 == stages) return residual_tile(exact, traversal.layout(), b, u, unit, r, rooms, tile);
        if (first.start != nullptr) return Sums{start_tile(b, *first.start, u, rooms, tile)};
        add_step_tile(traversal.layout(), first.step, u, first.step_unit, tile);
        return Sums{};
      });
    });
    return {std::sqrt(sums[0]), std::sqrt(sums[1]), std::numeric_limits<double>::epsilon() * std::sqrt(sums[2]),
            sums[3]};
  }

  void add_step(const Traversal& traversal, const float* p, Iterate u, double unit) const override {
    traversal.run({}, [&](const Tile& tile) {
      add_step_tile(traversal.layout(), p, u, unit, tile);
      return Sums{};
    });
  }

  Step advance(const GridOperator& A, WorkVectors vectors, float a, float b, const Iterate* u,
               double unit) const override {
    const Sums sums = with_finest_stencil(A, [&](const auto& stencil) {
      return A.traversal().run({.stages = 2, .field = vectors.p}, [&](const Tile& tile) {
        if (tile.stage == 1) return update_residual_tile(stencil, vectors, tile);
        step_tile(stencil.layout, vectors, a, b, u, unit, tile);
        return Sums{};
      });
    });
    return {sums[0], std::sqrt(sums[1]), std::sqrt(sums[2])};
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GridPasses& compiled_for<GridPasses, this_isa>() {
  static constexpr Passes passes;
  return passes;
}

}  // namespace multirung
