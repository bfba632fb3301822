// The single-precision operator at one cell: (A u)_i = sum over faces of g (u_i - u_j), plus ground u_i.
//
// Each function is written over a lane type V, which is a vector of cells or a single one. Fields are 0 in cells that
// are not active, and each kernel keeps them so.
#pragma once

#include "backend/lanes.hpp"
#include "backend/layout.hpp"
#include "backend/places.hpp"
#include "grid/coefficients.hpp"

namespace multirung::inline MULTIRUNG_ISA {

/// A flat grid has no axis 1.
template <bool flat, class Visit>
MULTIRUNG_KERNEL void for_each_axis(const Visit& visit) {
  visit(Constant<0>{});
  if constexpr (!flat) visit(Constant<1>{});
  visit(Constant<2>{});
}

/// Whether the bytes of a vector of cells all have one value.
MULTIRUNG_KERNEL bool all_are(const std::uint8_t* bytes, std::uint8_t value) {
  using Word = std::conditional_t<float_lanes == 4, std::uint32_t, std::uint64_t>;
  Word difference = 0;
  for (std::size_t lane = 0; lane < float_lanes; lane += sizeof(Word)) {
    difference |= load<Word>(bytes + lane) ^ (~Word{0} / UINT8_MAX * value);
  }
  return difference == 0;
}

/// A field's values in the neighbours along an axis.
template <class V>
MULTIRUNG_KERNEL V load_before(const Layout& layout, const float* field, Site cell, int axis) {
  return load<V>(field + layout.before(cell, axis), along(axis));
}

template <class V>
MULTIRUNG_KERNEL V load_after(const Layout& layout, const float* field, Site cell, int axis) {
  return load<V>(field + layout.after(cell, axis), along(axis));
}

/// f - A u for one g an axis, with rounding errors as large as u, which a smoother can afford.
template <class V, bool flat, class Stencil>
MULTIRUNG_KERNEL V residual_by_diagonal(const Stencil& A, const float* f, const float* u, Site cell) {
  V sum = load<V>(f + cell.at) - A.template diagonal<V>(cell) * load<V>(u + cell.at);
  for_each_axis<flat>([&](int axis) {
    sum += A.g[axis] * (load_before<V>(A.layout, u, cell, axis) + load_after<V>(A.layout, u, cell, axis));
  });
  return sum;
}

template <bool flat>
struct OpenStencil {
  MULTIRUNG_KERNEL OpenStencil(const OpenSpace& open, const Layout& grid) : g(open.g), c(open.mass), layout(grid) {}

  template <class V>
  MULTIRUNG_KERNEL bool active(Index) const {
    return true;
  }

  template <class V>
  MULTIRUNG_KERNEL float diagonal(Site) const {
    return c + 2 * (g[0] + (flat ? 0 : g[1]) + g[2]);
  }

  template <class V>
  MULTIRUNG_KERNEL V apply(const float* u, Site cell) const {
    const V centre = load<V>(u + cell.at);
    V sum = c * centre;
    for_each_axis<flat>([&](int axis) {
      sum += g[axis] *
             ((centre - load_before<V>(layout, u, cell, axis)) + (centre - load_after<V>(layout, u, cell, axis)));
    });
    return sum;
  }

  template <class V>
  MULTIRUNG_KERNEL V residual(const float* f, const float* u, Site cell) const {
    return residual_by_diagonal<V, flat>(*this, f, u, cell);
  }

  template <class V>
  MULTIRUNG_KERNEL V mass(Site) const {
    return broadcast<V>(c);
  }

  template <class V>
  MULTIRUNG_KERNEL V wall(Site, int) const {
    return V{};
  }

  PerAxis<float> g;
  float c;
  const Layout& layout;
};

template <bool is_flat>
struct UniformStencil : UniformCoefficients {
  static constexpr bool flat = is_flat;

  template <class V>
  MULTIRUNG_KERNEL auto active(Index at, Aligned aligned = Aligned::to_vector) const {
    return load_widened<V>(code + at, aligned) != 0;
  }

  template <class V>
  MULTIRUNG_KERNEL V diagonal(Site cell) const {
    V sum = mass<V>(cell);
    for_each_axis<flat>([&](int axis) { sum += g[axis] * open_faces<V>(cell, axis); });
    return sum;
  }

  /// With rounding errors as small as the differences of u.
  template <class V>
  MULTIRUNG_KERNEL V apply(const float* u, Site cell) const {
    const V centre = load<V>(u + cell.at);
    V sum = mass<V>(cell) * centre;
    for_each_axis<flat>([&](int axis) {
      const V before = load_before<V>(layout, u, cell, axis);
      const V after = load_after<V>(layout, u, cell, axis);
      const V faces = open_faces<V>(cell, axis);
      // Behind a closed face u is 0.
      const V both_sides = (faces - 2) * centre + ((centre - before) + (centre - after));
      sum += g[axis] * choose(faces == 1, centre - (before + after), both_sides);
    });
    return sum;
  }

  template <class V>
  MULTIRUNG_KERNEL V residual(const float* f, const float* u, Site cell) const {
    return residual_by_diagonal<V, flat>(*this, f, u, cell);
  }

  template <class V>
  MULTIRUNG_KERNEL V mass(Site cell) const {
    return load<V>(masses + (cell.at & mass_mask));
  }

  /// The conductance to the cell before `at`, if both are active.
  template <class V>
  MULTIRUNG_KERNEL V face(Index at, int axis) const {
    return where((load_widened<V>(joined + at, along(axis)) & (1 << axis)) != 0, broadcast<V>(g[axis]));
  }

  /// The conductance to fixed cells and sides along an axis.
  template <class V>
  MULTIRUNG_KERNEL V wall(Site cell, int axis) const {
    const auto bits = load_widened<V>(joined + cell.at) >> axis;
    return g[axis] * (open_faces<V>(cell, axis) - to_float((bits & 1) + ((bits >> 3) & 1)));
  }

  /// Whether a vector of cells has no wall beside it, and no cell that is not active.
  [[nodiscard]] MULTIRUNG_KERNEL bool is_open(Site cell) const { return all_are(code + cell.at, open_code); }

  /// Whether they are also joined to all their neighbours, and so are the cells before them.
  [[nodiscard]] MULTIRUNG_KERNEL bool is_deep(Site cell) const {
    const auto is_joined = [&](Index at) { return all_are(joined + at, 0b111111); };
    return is_open(cell) && is_joined(cell.at) && is_joined(layout.before(cell, 0)) &&
           is_joined(layout.before(cell, 1)) && is_joined(layout.before(cell, 2));
  }

  template <class V>
  MULTIRUNG_KERNEL V open_faces(Site cell, int axis) const {
    return to_float((load_widened<V>(code + cell.at) >> (2 * axis)) & 3);
  }

  Layout layout;
  OpenSpace open_space;
  /// The code of a cell in open space, or one that no cell has.
  std::uint8_t open_code;
};

template <bool is_flat, class Stored>
struct VariableStencil : VariableCoefficients<Stored> {
  static constexpr bool flat = is_flat;

  template <class V>
  MULTIRUNG_KERNEL auto active(Index at, Aligned aligned = Aligned::to_vector) const {
    return load_coefficient<V>(this->ground + at, aligned) != 0;
  }

  template <class V>
  MULTIRUNG_KERNEL V diagonal(Site cell) const {
    V sum = load_coefficient<V>(this->ground + cell.at);
    for_each_axis<flat>([&](int axis) { sum += face<V>(cell.at, axis) + face<V>(layout.after(cell, axis), axis); });
    return sum;
  }

  /// A sum of differences, so that a strong face between equal values adds no rounding error.
  template <class V>
  MULTIRUNG_KERNEL V apply(const float* u, Site cell) const {
    const V centre = load<V>(u + cell.at);
    V before = load_coefficient<V>(this->ground + cell.at) * centre;
    V after{};
    for_each_axis<flat>([&](int axis) {
      const Index next = layout.after(cell, axis);
      before += face<V>(cell.at, axis) * (centre - load_before<V>(layout, u, cell, axis));
      after += face<V>(next, axis) * (centre - load_after<V>(layout, u, cell, axis));
    });
    return before + after;
  }

  template <class V>
  MULTIRUNG_KERNEL V residual(const float* f, const float* u, Site cell) const {
    return load<V>(f + cell.at) - apply<V>(u, cell);
  }

  /// One of four arrays that between them hold the coefficients, for prefetching.
  [[nodiscard]] MULTIRUNG_KERNEL const Stored* part(int index) const {
    return index > 2 || (flat && index == 1) ? this->ground : this->faces[index];
  }

  template <class V>
  MULTIRUNG_KERNEL V mass(Site cell) const {
    return load<V>(this->masses + cell.at);
  }

  template <class V>
  MULTIRUNG_KERNEL V face(Index at, int axis) const {
    return load_coefficient<V>(this->faces[axis] + at, along(axis));
  }

  template <class V>
  MULTIRUNG_KERNEL V wall(Site cell, int axis) const {
    return load<V>(this->walls[axis] + cell.at);
  }

  Layout layout;
  OpenSpace open_space;
};

/// Asks for both colours at place i of a row.
template <class T>
MULTIRUNG_KERNEL void prefetch_pair(const T* field, Row row, Index i) {
  for (const int parity : {0, 1}) prefetch<float_lanes>(field + row.half(parity) + i);
}

/// Likewise for a part of the coefficients, if they are many.
template <class Stencil>
MULTIRUNG_KERNEL void prefetch_part(const Stencil& A, int index, Row row, Index i) {
  if constexpr (requires { A.part(index); }) prefetch_pair(A.part(index), row, i);
}

template <class Visit>
auto with_stencil(const GridOperator& A, const UniformCoefficients& of, const Visit& visit) {
  std::uint8_t code = of.mass_mask != 0 ? UINT8_MAX : UniformCoefficients::code_of_mass(A.open_space().mass);
  for (int axis = 0; axis < 3; ++axis) code |= of.g[axis] != 0 ? 2U << (2 * axis) : 0;
  if (code == 0) code = UINT8_MAX;
  return A.layout().flat() ? visit(UniformStencil<true>{of, A.layout(), A.open_space(), code})
                           : visit(UniformStencil<false>{of, A.layout(), A.open_space(), code});
}

template <class Stored, class Visit>
auto with_stencil(const GridOperator& A, const VariableCoefficients<Stored>& of, const Visit& visit) {
  return A.layout().flat() ? visit(VariableStencil<true, Stored>{of, A.layout(), A.open_space()})
                           : visit(VariableStencil<false, Stored>{of, A.layout(), A.open_space()});
}

template <class Visit>
auto with_finest_stencil(const GridOperator& A, const Visit& visit) {
  return A.is_uniform() ? with_stencil(A, A.uniform(), visit) : with_stencil(A, A.variable(), visit);
}

/// Calls `visit` with the operator's stencil.
template <class Visit>
auto with_stencil(const GridOperator& A, const Visit& visit) {
  return A.is_coarse() ? with_stencil(A, A.coarse(), visit) : with_finest_stencil(A, visit);
}

/// Calls `visit(row, j, span)` for each row of a tile that has unknowns.
template <class Visit>
MULTIRUNG_KERNEL void for_each_row(const Layout& layout, const Tile& tile, const Visit& visit) {
  for_each_j(tile, [&, spans = tile.spans, k = tile.k](Index j) {
    for_own_part(tile, Span{spans[j]}, [&](Span span) { visit(layout.row(k, j), j, span); });
  });
}

/// Calls `visit(stencil, range)` for the parts of a span, each with the cheapest stencil that serves.
template <class General, class Open, class Visit>
MULTIRUNG_KERNEL void for_each_part(const General& general, const Open& open, Span span, const Visit& visit) {
  if constexpr (on_gpu) {
    visit(general, span);
  } else {
    // One call for each stencil keeps the code small.
    for (Range part{span.begin, span.open.empty() ? span.end : span.open.begin};; part = {span.open.end, span.end}) {
      if (!part.empty()) visit(general, Stretch{part, span.occupied});
      if (span.open.empty() || part.begin == span.open.end) return;
      visit(open, span.open);
    }
  }
}

/// The rows of a solid are short, so its finest grid tells open space by each vector's codes, in a single loop.
template <class Stencil>
constexpr bool looks_at_codes = !on_gpu && std::is_same_v<Stencil, UniformStencil<false>>;

template <class Stencil, class Visit>
MULTIRUNG_KERNEL void for_each_part(const Stencil& A, Span span, const Visit& visit) {
  if constexpr (!looks_at_codes<Stencil> && !std::is_base_of_v<VariableCoefficients<float>, Stencil>) {
    for_each_part(A, OpenStencil<Stencil::flat>{A.open_space, A.layout}, span, visit);
  } else {
    visit(A, span);
  }
}

/// Returns `value(stencil)`, by the cheapest that serves a vector of cells, and 0 in those that are not active.
template <class Stencil, class Value>
MULTIRUNG_KERNEL Floats in_active_cells(const Stencil& A, Site cell, const Value& value) {
  if constexpr (looks_at_codes<Stencil>) {
    if (A.is_open(cell)) [[likely]]
      return value(OpenStencil<Stencil::flat>{A.open_space, A.layout});
  }
  return where(A.template active<Floats>(cell.at), value(A));
}

template <class Stencil>
MULTIRUNG_KERNEL Floats product_at(const Stencil& A, const float* u, Site cell) {
  return in_active_cells(A, cell, [&](const auto& local) { return local.template apply<Floats>(u, cell); });
}

/// Calls `visit(stencil, row, parity, i)` for each place i in the spans of a tile, where `parity` is that of the
/// row's red cells, and `fetch(stencil, row, i)` to prefetch.
template <class Stencil, class Visit, class Fetch>
MULTIRUNG_KERNEL void for_each_pair(const Stencil& A, const Tile& tile, const Visit& visit, const Fetch& fetch) {
  for_each_row(A.layout, tile, [&, k = tile.k](Row row, Index j, Span span) {
    for_each_part(A, span, [&](const auto& local, const auto& part) {
      for_each_place(
          part, [&](Index i) { visit(local, row, A.layout.red_in(k, j), i); }, [&](Index i) { fetch(local, row, i); });
    });
  });
}

template <class Stencil, class Visit>
MULTIRUNG_KERNEL void for_each_pair(const Stencil& A, const Tile& tile, const Visit& visit) {
  for_each_pair(A, tile, visit, [](const auto&, Row, Index) {});
}

/// A vector of consecutive cells of a row, from the even cell x on.
MULTIRUNG_KERNEL Floats load_in_order(const float* field, Row row, Index x) {
  return interleave(load<HalfFloats>(field + row.even + x / 2), load<HalfFloats>(field + row.odd + x / 2));
}

template <class Stored>
MULTIRUNG_KERNEL void store_in_order(Stored* field, Row row, Index x, Floats lanes) {
  store(field + row.even + x / 2, even_lanes(lanes));
  store(field + row.odd + x / 2, odd_lanes(lanes));
}

/// Whether lanes need storing in an array that is still all 0. Its pages cost nothing until they are written.
MULTIRUNG_KERNEL bool is_worth_storing(Floats lanes) { return any(lanes != 0); }

}  // namespace multirung::inline MULTIRUNG_ISA
