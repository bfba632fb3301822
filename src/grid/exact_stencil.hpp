// The medium's conductances in double precision, a vector of cells at a time.
#pragma once

#include "backend/lanes.hpp"
#include "grid/medium_view.hpp"

namespace multirung::inline MULTIRUNG_ISA {

template <MediumView::Conductivity conductivity, bool is_flat>
struct ExactStencil {
  static constexpr bool flat = is_flat;

  /// Conductances come multiplied by `factor`.
  ExactStencil(const MediumView& medium, double factor) : kinds(medium.kinds), stride(medium.box.stride) {
    for (int axis = 0; axis < 3; ++axis) {
      // An axis of one cell has no weight, and may have no array.
      k[axis] = medium.k_of[axis] != nullptr ? medium.k_of[axis] : medium.k_of[2];
      const double own = conductivity == MediumView::Conductivity::constant ? medium.constant_k[axis] : 1;
      weight[axis] = own * medium.per_area[axis] * factor;
    }
  }

  MULTIRUNG_KERNEL Longs kind(Index at) const { return load_widened<Doubles>(kinds + at); }

  /// Only the first `count` lanes are in the row.
  MULTIRUNG_KERNEL Longs is_free(Index at, Index count) const {
    const Longs free = kind(at) == int{free_cell};
    return count >= double_lanes ? free : free & first_lanes(count);
  }

  /// The conductance from the free cells at `at` to their neighbours before (-1) or after (+1) them.
  template <int direction>
  MULTIRUNG_KERNEL Doubles towards(Index at, int axis) const {
    const Index neighbour = at + direction * stride[axis];
    if constexpr (conductivity == MediumView::Conductivity::constant) {
      return where(kind(neighbour) != int{void_cell}, broadcast<Doubles>(weight[axis]));
    } else if constexpr (conductivity == MediumView::Conductivity::per_face) {
      return weight[axis] * load<Doubles>(k[axis] + (direction < 0 ? at : neighbour));
    } else {
      return weight[axis] * harmonic_mean(load<Doubles>(k[axis] + at), load<Doubles>(k[axis] + neighbour));
    }
  }

  const std::uint8_t* kinds;
  Triple stride;
  PerAxis<const double*> k{};
  PerAxis<double> weight{};
};

/// For a constant k and no void cell. A neighbour beyond the grid must be given the cell's own value.
template <bool flat>
struct SolidStencil : ExactStencil<MediumView::Conductivity::constant, flat> {
  template <int direction>
  MULTIRUNG_KERNEL Doubles towards(Index, int axis) const {
    return broadcast<Doubles>(this->weight[axis]);
  }
};

template <class Visit>
auto with_exact_stencil(const MediumView& medium, double factor, const Visit& visit) {
  using enum MediumView::Conductivity;
  const auto pick = [&]<bool flat>(std::bool_constant<flat>) {
    if (medium.k_of[2] == nullptr) return visit(ExactStencil<constant, flat>(medium, factor));
    if (medium.conductivity == per_cell) return visit(ExactStencil<per_cell, flat>(medium, factor));
    return visit(ExactStencil<per_face, flat>(medium, factor));
  };
  return !medium.extends[1] ? pick(std::true_type{}) : pick(std::false_type{});
}

}  // namespace multirung::inline MULTIRUNG_ISA
