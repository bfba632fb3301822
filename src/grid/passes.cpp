#include "grid/passes.hpp"

#include <cmath>
#include <limits>

#include "grid/exact_stencil.hpp"
#include "grid/stencil.hpp"
#include "iterate/product_sums.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Rows of doubles for each thread to work in. Each has a ghost before it and zeros after it.
class Rooms {
 public:
  Rooms(const Traversal& traversal, Index rows)
      : rows_(rows),
        length_(traversal.layout().pitch + vector_width),
        buffer_(length_ * (rows * traversal.team().parts_for(traversal.layout().size) + 1)) {}

  [[nodiscard]] double* get(const Tile& tile, Index row) const {
    return zeros() + length_ * (1 + tile.thread * rows_ + row);
  }
  [[nodiscard]] double* zeros() const { return buffer_.data() + vector_width; }

 private:
  Index rows_;
  Index length_;
  Buffer<double> buffer_;
};

/// Calls `visit(x)` for each vector of consecutive cells in a span.
template <class Visit>
MULTIRUNG_KERNEL void in_order(const Layout& layout, Span span, const Visit& visit) {
  const Index end = layout.n[2] < 2 * Index{span.end} ? layout.n[2] : 2 * Index{span.end};
  for (Index x = 2 * Index{span.begin}; x < end; x += float_lanes) visit(x);
}

template <class Exact>
[[gnu::flatten]] void discretise_tile(const Exact exact, const Medium& medium, const GridOperator& A, const Rooms& rooms,
                                      const Tile& tile) {
  const Layout layout = A.layout();
  const VariableCoefficients to = A.variable();
  const Index length = layout.n[2];
  const double factor = 1 / medium.scale;
  double* sides = rooms.get(tile, 0);
  for_each_row(layout, tile, [&](Index row, Index j, Span span) {
    const Index start = medium.box.at({tile.k, j, 0});
    const auto fill = [&](float* field, const auto& value) {
      const auto in_free_cells = [&](Index x) {
        return where((exact.kind(start + x) == Index{free_cell}) & first_lanes(length - x), value(x, start + x));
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
    medium.add_sides(&Side::conductance, tile.k, j, sides, [](const Side& side) { return Exact::flat && side.axis == 1; });
    fill(to.masses, [&](Index x, Index) { return factor * load<Doubles>(sides + x); });
  });
}

template <class Stencil>
[[gnu::flatten]] void find_ground_tile(const Stencil A, float* ground, const Tile& tile) {
  for_each_site(A.layout, tile, [&](Site cell) {
    Floats sum = A.template mass<Floats>(cell);
    for_each_axis<Stencil::flat>([&](int axis) { sum += A.template wall<Floats>(cell, axis); });
    store(ground + cell.at, sum);
    constexpr float least = std::numeric_limits<float>::min();
    store(ground + cell.at, where(A.template diagonal<Floats>(cell) >= least, larger(sum, broadcast<Floats>(least))));
  });
  // A periodic row's ghost has a face, and is no unknown.
  for_each_row(A.layout, tile, [&](Index, Index j, Span) {
    if (A.layout.periodic[2]) ground[A.layout.site({tile.k, j, A.layout.n[2]}).at] = 0;
  });
}

/// Returns 0, or NaN if a value that it took is not finite.
[[gnu::flatten]] double start_tile(const RightSide& b, const FieldRows& start, Iterate u, const Rooms& rooms,
                                   const Tile& tile) {
  const Medium& medium = b.medium();
  const Index length = medium.n[2];
  Doubles check{};
  for (Index j = tile.first; j < tile.last; ++j) {
    const std::uint8_t* kinds = &medium.kinds[medium.box.at({tile.k, j, 0})];
    const double* value = b.value().row(tile.k, j, length, rooms.get(tile, 0));
    const double* guess = start.row(tile.k, j, length, rooms.get(tile, 1));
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
    }
  }
  return total(check);
}

/// Returns the sums of the squares of the residual, of u, and of the largest term that the residual is made from,
/// and the product of u and the residual.
template <class Exact>
[[gnu::flatten]] Sums residual_tile(const Exact exact, const Layout layout, const RightSide& b, Iterate u, double unit,
                                    ResidualSink r, const Rooms& rooms, const Tile& tile) {
  const Medium& medium = b.medium();
  const Index length = layout.n[2];
  const double per_scale = 1 / medium.scale;
  const double per_unit = 1 / unit;
  const auto neighbour_row = [&](Triple cell, int axis, Index step) -> const double* {
    cell[axis] += step;
    if (cell[axis] < 0 || cell[axis] == layout.n[axis]) {
      if (!layout.periodic[axis]) return rooms.zeros();
      cell[axis] -= step * layout.n[axis];
    }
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
    const double* ground = medium.with_sides(&Side::conductance, tile.k, j, medium.mass_row(tile.k, j), rooms.get(tile, 1));
    double* own = rooms.get(tile, 2);
    std::memcpy(own, u.row(tile.k, j), length * sizeof(double));
    own[-1] = own[length - 1];
    own[length] = own[0];
    const std::array before{neighbour_row(place, 0, -1), neighbour_row(place, 1, -1), static_cast<const double*>(own - 1)};
    const std::array after{neighbour_row(place, 0, 1), neighbour_row(place, 1, 1), static_cast<const double*>(own + 1)};

    const auto balance = [&](Index x, Index count) {
      const Longs free = (exact.kind(start + x) == Index{free_cell}) & first_lanes(count);
      const Doubles centre = load<Doubles>(own + x);
      Doubles diagonal = per_scale * load_first(ground + x, count);
      Doubles sum = per_scale * load_first(source + x, count) - diagonal * centre;
      for_each_axis<Exact::flat>([&](int axis) {
        const Doubles g_before = exact.template towards<-1>(start + x, axis);
        const Doubles g_after = exact.template towards<1>(start + x, axis);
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
      products += value * residual;
      return residual;
    };
    float* to = r.field != nullptr ? r.field + row : reinterpret_cast<float*>(rooms.get(tile, 3));
    in_order(layout, span, [&](Index x) {
      if (r.field == nullptr && !any(load_bytes<Floats>(exact.kinds + start + x))) return;
      const auto finish = [&](Index first_count, Index second_count) {
        const Doubles lower = balance(x, first_count);
        store_in_order(layout, to, x, narrow(lower, balance(x + double_lanes, second_count)));
      };
      if (length - x >= float_lanes) return finish(double_lanes, double_lanes);
      finish(length - x, length - x - double_lanes);
    });
    if (r.field == nullptr) (*r.take_row)(tile.k, j, to);
  });
  return {total(residuals), total(values), total(terms), total(products)};
}

template <bool with_step, class Stencil>
[[gnu::flatten]] Sums measure_tile(const Stencil A, WorkVectors v, const Tile& tile) {
  ProductSums sums;
  for_each_site(A.layout, tile, [&](Site cell) {
    const auto active = A.template active<Floats>(cell.at);
    sums.add(load<Floats>(v.r + cell.at), where(active, load<Floats>(v.z + cell.at)),
             where(active, A.template apply<Floats>(v.z, cell)), with_step ? load<Floats>(v.p + cell.at) : Floats{});
  });
  return sums.totals();
}

/// p = a z + b p;  u += p.
[[gnu::flatten]] void step_tile(const Layout layout, WorkVectors v, float a, float b, Iterate u, double unit,
                                const Tile& tile) {
  for_each_row(layout, tile, [&](Index row, Index j, Span span) {
    double* values = u.row(tile.k, j);
    for (Index i = span.begin; i < span.end; i += float_lanes) {
      const auto step = [&](Index parity) {
        const Index at = layout.site(row, parity, i).at;
        Floats p = a * load<Floats>(v.z + at);
        if (b != 0) p += b * load<Floats>(v.p + at);
        store(v.p + at, p);
        return p;
      };
      const Floats even = step(0);
      const Floats odd = step(1);
      const auto add = [&](Index x, Doubles p) {
        const Index count = layout.n[2] - x;
        store_first(values + x, count, load_first(values + x, count) + unit * p);
      };
      const Floats lower = shuffle<float_lanes, alternating<0, float_lanes>>(even, odd);
      const Floats upper = shuffle<float_lanes, alternating<double_lanes, float_lanes + double_lanes>>(even, odd);
      add(2 * i, widen<0>(lower));
      add(2 * i + double_lanes, widen<1>(lower));
      add(2 * i + 2 * double_lanes, widen<0>(upper));
      add(2 * i + 3 * double_lanes, widen<1>(upper));
    }
  });
}

/// r -= A p. Returns p A p and the sums of the squares of p and r.
template <class Stencil>
[[gnu::flatten]] Sums update_residual_tile(const Stencil A, WorkVectors v, const Tile& tile) {
  std::array<Floats, 3> sums{};
  for_each_site(A.layout, tile, [&](Site cell) {
    const auto active = A.template active<Floats>(cell.at);
    const Floats p = where(active, load<Floats>(v.p + cell.at));
    const Floats Ap = where(active, A.template apply<Floats>(v.p, cell));
    const Floats r = load<Floats>(v.r + cell.at) - Ap;
    store(v.r + cell.at, r);
    sums[0] += p * Ap;
    sums[1] += p * p;
    sums[2] += r * r;
  });
  return {total(sums[0]), total(sums[1]), total(sums[2])};
}

class Passes final : public GridPasses {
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
        find_ground_tile(stencil, A.variable().ground, tile);
        return Sums{};
      });
    };
    if (A.layout().flat()) return run(VariableStencil<true>{A.variable(), A.layout()});
    run(VariableStencil<false>{A.variable(), A.layout()});
  }

  TrueNorms true_residual(const Traversal& traversal, const RightSide& b, const FieldRows* start, Iterate u, double unit,
                          ResidualSink r) const override {
    const Rooms rooms(traversal, 4);
    const int stages = start != nullptr ? 2 : 1;
    const Sums sums = with_exact_stencil(b.medium(), 1 / b.medium().scale, [&](const auto& exact) {
      return traversal.run({.stages = stages}, [&](const Tile& tile) {
        if (tile.stage + 1 < stages) return Sums{start_tile(b, *start, u, rooms, tile)};
        return residual_tile(exact, traversal.layout(), b, u, unit, r, rooms, tile);
      });
    });
    return {std::sqrt(sums[0]), std::sqrt(sums[1]), std::numeric_limits<double>::epsilon() * std::sqrt(sums[2]), sums[3]};
  }

  Products measure(const GridOperator& A, WorkVectors vectors, bool with_step) const override {
    const Sums sums = with_stencil(A, [&](const auto& stencil) {
      return A.traversal().run({}, [&](const Tile& tile) {
        return with_step ? measure_tile<true>(stencil, vectors, tile) : measure_tile<false>(stencil, vectors, tile);
      });
    });
    return Products::from(sums);
  }

  Step advance(const GridOperator& A, WorkVectors vectors, float a, float b, Iterate u, double unit) const override {
    const Sums sums = with_stencil(A, [&](const auto& stencil) {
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
