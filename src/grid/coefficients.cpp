#include "grid/coefficients.hpp"

#include <algorithm>
#include <cmath>

#include "backend/loops.hpp"
#include "grid/medium.hpp"
#include "grid/passes.hpp"

namespace multirung {
namespace {

bool fits_in_a_byte(const Medium& medium) {
  const auto needs_more = [&](const Side& side) {
    return side.is_robin || (side.is_dirichlet && !medium.extends[side.axis]);
  };
  return medium.conductivity == Medium::Conductivity::constant && std::ranges::none_of(medium.sides, needs_more);
}

/// Writes `map(from)` for `count` cells, from natural order into the halves of a row. It may read one cell more.
template <class T, class From, class Map>
MULTIRUNG_KERNEL void split_cells(const From* __restrict from, Index count, T* __restrict odd, T* __restrict even,
                                  Map map) {
  for (Index i = 0, pairs = (count + 1) / 2; i < pairs; ++i) {
    even[i] = map(from[2 * i]);
    odd[i] = map(from[2 * i + 1]);
  }
}

/// Adds one axis to the code and the joins of a segment.
template <int axis>
MULTIRUNG_KERNEL void encode_axis(const MediumView& medium, const Segment& cells, std::uint8_t* __restrict code,
                                  std::uint8_t* __restrict joined) {
  if (!medium.extends[axis] || medium.constant_k[axis] == 0) return;
  const std::uint8_t* before = medium.kinds + medium.box.at(cells.first) - medium.box.stride[axis];
  const std::uint8_t* after = medium.kinds + medium.box.at(cells.first) + medium.box.stride[axis];
  constexpr std::uint8_t one_face = 1 << (2 * axis);
  const Index count = cells.count;
  for (Index x = 0; x < count; ++x) {
    code[x] += (before[x] != void_cell ? one_face : 0) + (after[x] != void_cell ? one_face : 0);
    joined[x] += (before[x] == free_cell ? 1 << axis : 0) + (after[x] == free_cell ? 8 << axis : 0);
  }
  for (const Side& side : medium.sides) {
    if (side.axis != axis || !side.is_dirichlet || !side.touches(cells)) continue;
    const Index first = axis == 2 ? side.layer - cells.first[2] : 0;
    for (Index x = first, last = axis == 2 ? first + 1 : count; x < last; ++x) code[x] += 2 * one_face;
  }
}

/// Adds the faces to the code of a segment, and finds its joins. Both are left 0 in cells that are not free.
MULTIRUNG_KERNEL void encode_faces(const MediumView& medium, const Segment& cells, std::uint8_t* __restrict code,
                                   std::uint8_t* __restrict joined) {
  const Index count = cells.count;
  fill_values<std::uint8_t>(joined, count, 0);
  encode_axis<0>(medium, cells, code, joined);
  encode_axis<1>(medium, cells, code, joined);
  encode_axis<2>(medium, cells, code, joined);
  const std::uint8_t* kinds = medium.kinds + medium.box.at(cells.first);
  for (Index x = 0; x < count; ++x) {
    const std::uint8_t keep = kinds[x] == free_cell ? UINT8_MAX : 0;
    code[x] &= keep;
    joined[x] &= keep;
  }
}

/// The longest stretch of a row whose cells are joined to all their neighbours.
MULTIRUNG_KERNEL Range longest_open(const std::uint8_t* joined, Index length, std::uint8_t all_joined) {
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

struct Encoded {
  std::uint8_t* code;
  std::uint8_t* joined;
  float* masses;
  /// Null if open parts are not wanted.
  Span* spans;
};

MULTIRUNG_LOOP void encode_cells(const MediumView& medium, const Layout& layout, const Encoded& to,
                                 const Segment& cells) {
  const Index count = cells.count;
  auto* __restrict code = reinterpret_cast<std::uint8_t*>(cells.room);
  std::uint8_t* __restrict joined = code + count + 1;
  code[count] = joined[count] = 0;
  const double* c = medium.masses(cells.first);
  const auto to_mass = [scale = medium.scale](double value) { return static_cast<float>(value / scale); };
  const Index even = layout.site(cells.first).at;
  const Index odd = layout.site(cells.cell(1)).at;
  const auto same = [](auto value) { return value; };
  if (medium.c_varies) {
    split_cells(c, count, to.masses + odd, to.masses + even, to_mass);
    for (Index x = 0; x < count; ++x) code[x] = UniformCoefficients::code_of_mass(to_mass(c[x]));
  } else {
    fill_values(code, count, UniformCoefficients::code_of_mass(to.masses[0]));
  }
  encode_faces(medium, cells, code, joined);
  if (to.spans != nullptr) {
    const std::uint8_t all_joined = layout.flat() ? 0b101101 : 0b111111;
    to.spans[cells.first[0] * layout.n[1] + cells.first[1]].set_open(longest_open(joined, count, all_joined));
  }
  split_cells(code, count, to.code + odd, to.code + even, same);
  split_cells(joined, count, to.joined + odd, to.joined + even, same);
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
      open = open & fine.spans()[k * blocks.fine[1] + j].open;
    }
  }
  return blocks.coarsens(2) && !open.empty() ? Range::within(open.begin + 1, open.end - 1) : open;
}

/// Coarsening takes the face before a ghost to lie inside its block, which it does not if that is the odd last one.
template <class T>
void part_odd_ghosts(const Traversal& grid, int axis, T* faces) {
  if (!grid.partition().follows_odd_block(axis)) return;
  grid.partition().for_each_inside({axis, 0},
                                   [&](const Triple& cell) { faces[grid.layout().site(with(cell, axis, -1)).at] = 0; });
}

}  // namespace

GridOperator::GridOperator(const Medium& medium) : traversal_(medium.partition, medium.team()) {
  if (fits_in_a_byte(medium)) {
    encode(medium);
    return;
  }
  allocate(numbers_);
  dispatch<OperatorPasses>(team()).discretise(medium, *this);
  finish();
}

GridOperator::GridOperator(const GridOperator& fine, const Blocks& blocks)
    : traversal_(fine.partition().coarsened(blocks.shift), fine.team()) {
  allocate(briefs_);
  const auto cells = static_cast<float>(1 << blocks.axes());
  open_space_.mass = fine.open_space_.mass * cells;
  for (int axis = 0; axis < 3; ++axis) {
    open_space_.g[axis] = round_to_brief(fine.open_space_.g[axis] * cells / (blocks.coarsens(axis) ? 4.0F : 1.0F));
  }
  if (team().device() != nullptr || layout().flat() != fine.layout().flat()) return;
  for (Index k = 0, row = 0; k < layout().n[0]; ++k) {
    for (Index j = 0; j < layout().n[1]; ++j, ++row)
      traversal_.spans()[row].set_open(open_blocks(fine.traversal(), blocks, k, j));
  }
}

template <class Stored>
void GridOperator::allocate(Buffer<Stored>& buffer) {
  const Index size = (layout().flat() ? 3 : 4) * layout().size;
  buffer = team().allocate<Stored>(size);
  setup_numbers_ = team().allocate<float>(size);
  view_buffers();
}

void GridOperator::view_buffers() {
  const auto per_axis = [size = layout().size, flat = layout().flat()]<class T>(T* first) -> PerAxis<T*> {
    if (first == nullptr) return {};
    return {first + size, flat ? nullptr : first + 3 * size, first + 2 * size};
  };
  const auto view = [&]<class Stored>(const Buffer<Stored>& buffer) -> VariableCoefficients<Stored> {
    return {per_axis(buffer.data()), buffer.data(), per_axis(setup_numbers_.data()), setup_numbers_.data()};
  };
  if (is_uniform()) {
    uniform_ = {code_.data(), setup_bytes_.data(), numbers_.data(), numbers_.size() > vector_width ? ~Index{0} : 0,
                open_space_.g};
  } else if (is_coarse()) {
    coarse_ = view(briefs_);
  } else {
    variable_ = view(numbers_);
  }
}

void GridOperator::finish() {
  const auto finish_with = [&](const auto& coefficients) {
    for (int axis = 0; axis < 3; ++axis) {
      if (coefficients.faces[axis] == nullptr) continue;
      traversal_.wrap(coefficients.faces[axis]);
      part_odd_ghosts(traversal_, axis, coefficients.faces[axis]);
    }
    dispatch<OperatorPasses>(team()).find_ground(*this);
    unknowns_ = traversal_.narrow(coefficients.ground);
  };
  is_coarse() ? finish_with(coarse_) : finish_with(variable_);
}

void GridOperator::encode(const Medium& medium) {
  for (int axis = 0; axis < 3; ++axis) {
    open_space_.g[axis] = static_cast<float>(medium.constant_k[axis] * medium.per_area[axis] / medium.scale);
  }
  open_space_.mass = static_cast<float>(medium.constant_c / medium.scale);
  code_ = team().allocate<std::uint8_t>(layout().size);
  setup_bytes_ = team().allocate<std::uint8_t>(layout().size);
  numbers_ = team().allocate<float>(medium.c_varies ? layout().size : vector_width);
  view_buffers();
  std::array<float, vector_width> masses{};
  masses.fill(open_space_.mass);
  team().copy(masses.data(), vector_width, numbers_.data());

  Span* spans = team().device() != nullptr || medium.c_varies ? nullptr : traversal_.spans();
  over_cells<encode_cells>(team(), medium.n, medium, layout(),
                           Encoded{code_.data(), setup_bytes_.data(), numbers_.data(), spans});
  traversal_.wrap(setup_bytes_.data());
  for (int axis = 0; axis < 3; ++axis) part_odd_ghosts(traversal_, axis, setup_bytes_.data());
  unknowns_ = traversal_.narrow(code_.data());
}

void GridOperator::end_setup() {
  setup_bytes_ = {};
  setup_numbers_ = {};
  view_buffers();
}

}  // namespace multirung
