#include "grid/coefficients.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "grid/medium.hpp"
#include "grid/passes.hpp"

namespace multirung {
namespace {

bool fits_in_a_byte(const Medium& medium) {
  const auto needs_more = [&](const Side& side) {
    return side.is_robin || (side.is_dirichlet && medium.n[side.axis] == 1);
  };
  return medium.conductivity == Medium::Conductivity::constant &&
         std::none_of(medium.sides.begin(), medium.sides.end(), needs_more);
}

/// Copies a row from natural order into a layout's. The source may be read one cell past its end.
template <class T>
void split_row(const Layout& layout, const T* __restrict from, T* __restrict row) {
  T* __restrict even = row + layout.half;
  for (Index i = 0, pairs = (layout.n[2] + 1) / 2; i < pairs; ++i) {
    even[i] = from[2 * i];
    row[i] = from[2 * i + 1];
  }
}

/// Adds one axis to the code and the joins of a row.
template <int axis>
void encode_axis(const Medium& medium, Index k, Index j, std::uint8_t* __restrict code,
                 std::uint8_t* __restrict joined) {
  if (medium.n[axis] == 1 || medium.constant_k[axis] == 0) return;
  const Triple place{k, j, 0};
  const std::uint8_t* before = &medium.kinds[medium.box.at(place) - medium.box.stride[axis]];
  const std::uint8_t* after = &medium.kinds[medium.box.at(place) + medium.box.stride[axis]];
  constexpr std::uint8_t one_face = 1 << (2 * axis);
  const Index length = medium.n[2];
  for (Index x = 0; x < length; ++x) {
    code[x] += (before[x] != void_cell ? one_face : 0) + (after[x] != void_cell ? one_face : 0);
    joined[x] += (before[x] == free_cell ? 1 << axis : 0) + (after[x] == free_cell ? 8 << axis : 0);
  }
  for (const Side& side : medium.sides) {
    const Index layer = side.layer;
    if (side.axis != axis || !side.is_dirichlet || (axis != 2 && place[axis] != layer)) continue;
    for (Index x = axis == 2 ? layer : 0, last = axis == 2 ? layer + 1 : length; x < last; ++x) code[x] += 2 * one_face;
  }
}

/// Adds the faces to the code of a row, and finds its joins. Both are left 0 in cells that are not free.
void encode_faces(const Medium& medium, Index k, Index j, std::uint8_t* __restrict code,
                  std::uint8_t* __restrict joined) {
  const Index length = medium.n[2];
  std::fill_n(joined, length, 0);
  encode_axis<0>(medium, k, j, code, joined);
  encode_axis<1>(medium, k, j, code, joined);
  encode_axis<2>(medium, k, j, code, joined);
  const std::uint8_t* kinds = &medium.kinds[medium.box.at({k, j, 0})];
  for (Index x = 0; x < length; ++x) {
    const std::uint8_t keep = kinds[x] == free_cell ? UINT8_MAX : 0;
    code[x] &= keep;
    joined[x] &= keep;
  }
}

/// The longest stretch of a row whose cells are joined to all their neighbours.
Range longest_open(const std::uint8_t* joined, Index length, std::uint8_t all_joined) {
  constexpr Index pair = 2 * vector_width;
  Index best_first = 0;
  Index best_last = 0;
  for (Index first = 0, x = 0; x + pair <= length; x += pair) {
    std::uint8_t difference = 0;
    for (Index i = 0; i < pair; ++i) difference |= joined[x + i] ^ all_joined;
    if (difference != 0) first = x + pair;
    if (x + pair - first <= best_last - best_first) continue;
    best_first = first;
    best_last = x + pair;
  }
  return Range::within(best_first, best_last);
}

/// A block is in open space if its cells are, and those round it.
Range open_blocks(const Traversal& fine, const Blocks& blocks, Index block_k, Index block_j) {
  const Index margin = fine.layout().flat() ? 0 : 1;
  // The last block of an axis may lack a cell, even where the axis wraps round.
  const auto is_inner = [&](int axis, Index block) {
    return block > 0 && blocks.last(axis, block) + 1 < blocks.fine[axis];
  };
  if (!is_inner(0, block_k) || (margin > 0 && !is_inner(1, block_j))) return {};
  Range open = Range::covering(0, blocks.fine[2]);
  for (Index k = blocks.first(0, block_k) - 1; k <= blocks.last(0, block_k); ++k) {
    for (Index j = blocks.first(1, block_j) - margin; j < blocks.last(1, block_j) + margin; ++j) {
      open = open & fine.span(k, j).open;
    }
  }
  return blocks.coarsens(2) && !open.empty() ? Range::within(open.begin + 1, open.end - 1) : open;
}

}  // namespace

GridOperator::GridOperator(const Medium& medium, const Team& team) : traversal_({medium.n, medium.periodic}, team) {
  if (fits_in_a_byte(medium)) {
    encode(medium);
    return;
  }
  variable_ = allocate(numbers_);
  dispatch<OperatorPasses>().discretise(medium, *this);
  finish();
}

GridOperator::GridOperator(const GridOperator& fine, const Blocks& blocks)
    : traversal_({blocks.coarse, fine.layout().periodic}, fine.traversal().team()) {
  coarse_ = allocate(briefs_);
  const auto cells = static_cast<float>(1 << blocks.axes());
  open_space_.mass = fine.open_space_.mass * cells;
  for (int axis = 0; axis < 3; ++axis) {
    open_space_.g[axis] = round_to_brief(fine.open_space_.g[axis] * cells / (blocks.coarsens(axis) ? 4.0F : 1.0F));
  }
  if (layout().flat() != fine.layout().flat()) return;
  for (Index k = 0; k < layout().n[0]; ++k) {
    for (Index j = 0; j < layout().n[1]; ++j) traversal_.set_open(k, j, open_blocks(fine.traversal(), blocks, k, j));
  }
}

template <class Stored>
VariableCoefficients<Stored> GridOperator::allocate(Buffer<Stored>& buffer) {
  const Index size = layout().size;
  const Index fields = layout().flat() ? 3 : 4;
  buffer = traversal_.team().allocate<Stored>(fields * size);
  setup_numbers_ = traversal_.team().allocate<float>(fields * size);
  const auto per_axis = [&](auto* first) {
    return std::array{first + size, layout().flat() ? nullptr : first + 3 * size, first + 2 * size};
  };
  return {per_axis(buffer.data()), buffer.data(), per_axis(setup_numbers_.data()), setup_numbers_.data()};
}

void GridOperator::finish() {
  const auto finish_with = [&](const auto& coefficients) {
    for (auto* faces : coefficients.faces) {
      if (faces != nullptr) layout().wrap(faces);
    }
    dispatch<OperatorPasses>().find_ground(*this);
    unknowns_ = traversal_.narrow(coefficients.ground);
  };
  is_coarse() ? finish_with(coarse_) : finish_with(variable_);
}

void GridOperator::encode(const Medium& medium) {
  const Layout& grid = layout();
  code_ = traversal_.team().allocate<std::uint8_t>(grid.size);
  setup_bytes_ = traversal_.team().allocate<std::uint8_t>(grid.size);
  numbers_ = traversal_.team().allocate<float>(medium.c_varies ? grid.size : vector_width);
  uniform_ = {code_.data(), setup_bytes_.data(), numbers_.data(), medium.c_varies ? ~Index{0} : 0, {}};
  for (int axis = 0; axis < 3; ++axis) {
    uniform_.g[axis] = static_cast<float>(medium.constant_k[axis] * medium.per_area[axis] / medium.scale);
  }
  const auto to_mass = [scale = medium.scale](double c) { return static_cast<float>(c / scale); };
  const auto counts = [](float mass) { return std::abs(mass) >= std::numeric_limits<float>::min(); };
  if (!medium.c_varies) std::fill_n(numbers_.data(), vector_width, to_mass(medium.c[0]));
  const std::uint8_t all_joined = grid.flat() ? 0b101101 : 0b111111;
  open_space_ = {uniform_.g, numbers_[0]};

  traversal_.team().share(grid.n[0] * grid.n[1], grid.n[2], [&](Index begin, Index end) {
    const Index length = grid.n[2];
    std::vector<std::uint8_t> code_row(length + 1);
    std::vector<std::uint8_t> joined_row(length + 1);
    std::vector<float> masses(medium.c_varies ? length + 1 : 0);
    std::uint8_t* __restrict code = code_row.data();
    std::uint8_t* __restrict joined = joined_row.data();
    for (Index row = begin; row < end; ++row) {
      const Index k = row / grid.n[1];
      const Index j = row % grid.n[1];
      if (medium.c_varies) {
        std::transform(medium.mass_row(k, j), medium.mass_row(k, j) + length, masses.begin(), to_mass);
        std::transform(masses.data(), masses.data() + length, code,
                       [&](float mass) { return counts(mass) ? UniformCoefficients::mass_bit : 0; });
        split_row(grid, masses.data(), &numbers_[grid.row(k, j)]);
      } else {
        std::fill_n(code, length, counts(numbers_[0]) ? UniformCoefficients::mass_bit : 0);
      }
      encode_faces(medium, k, j, code, joined);
      if (!medium.c_varies) traversal_.set_open(k, j, longest_open(joined, length, all_joined));
      split_row(grid, code, &code_[grid.row(k, j)]);
      split_row(grid, joined, &setup_bytes_[grid.row(k, j)]);
    }
  });
  grid.wrap(setup_bytes_.data());
  unknowns_ = traversal_.narrow(code_.data());
}

void GridOperator::end_setup() {
  setup_bytes_ = {};
  setup_numbers_ = {};
  uniform_.joined = nullptr;
  variable_.walls = coarse_.walls = {};
  variable_.masses = coarse_.masses = nullptr;
}

}  // namespace multirung
