#include "grid/medium.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "grid/medium_reader.hpp"

namespace multirung {

PaddedBox::PaddedBox(const Triple& extents) : stride{0, 0, 1}, size(extents[2] + 2) {
  for (int axis : {1, 0}) {
    if (extents[axis] == 1) continue;
    stride[axis] = size;
    origin += size;
    size *= extents[axis] + 2;
  }
  size += 4 * vector_width;  // The last vector of a row reads on past its end.
}

void Extremes::include(double value) {
  has_invalid |= !std::isfinite(value);
  lowest = std::min(lowest, value);
  has_zero |= value == 0;
  ++count;
  if (!(value > 0)) return;
  least = std::min(least, value);
  most = std::max(most, value);
  sum += value;
}

void Extremes::include(const Extremes& other) {
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  lowest = std::min(lowest, other.lowest);
  sum += other.sum;
  count += other.count;
  has_zero |= other.has_zero;
  has_invalid |= other.has_invalid;
}

Medium::Medium(const Problem& problem, const Frame& problem_frame, const Team& team)
    : frame(problem_frame), n(frame.extents()), box(n) {
  MediumReader(*this, problem, team).read();
}

double Medium::bytes_per_cell(const Problem& problem) {
  const auto varies = [](const Field& field) { return !field.is_constant(); };
  const bool k_varies = std::any_of(problem.k.begin(), problem.k.end(), varies);
  const std::size_t arrays = (k_varies ? problem.k.size() : 0) + problem.faces.size() + (varies(problem.c) ? 1 : 0);
  constexpr double variable_stencil = 18;
  return static_cast<double>(1 + sizeof(double) * arrays) + (k_varies || !problem.faces.empty() ? variable_stencil : 0);
}

Index Medium::count_free(const Team& team) const {
  std::atomic<Index> count = 0;
  team.share(n[0] * n[1], n[2], [&](Index begin, Index end) {
    Index part = 0;
    for (Index row = begin; row < end; ++row) {
      const std::uint8_t* first = &kinds[box.at({row / n[1], row % n[1], 0})];
      part +=
          std::accumulate(first, first + n[2], 0, [](int sum, std::uint8_t kind) { return sum + (kind & free_cell); });
    }
    count += part;
  });
  return count;
}

void Medium::make_void(const Triple& first, Index count) {
  has_void = true;
  for (Triple cell = first; cell[2] < first[2] + count; ++cell[2]) {
    kinds[box.at(cell)] = void_cell;
    for (int axis = 0; axis < 3; ++axis) {
      if (periodic[axis] && cell[axis] == 0) kinds[box.at(with(cell, axis, n[axis]))] = void_cell;
      if (periodic[axis] && cell[axis] == n[axis] - 1) kinds[box.at(with(cell, axis, -1))] = void_cell;
    }
  }
}

double Medium::side_conductance(const Triple& cell) const {
  double sum = 0;
  for (const Side& side : sides) {
    if (cell[side.axis] == side.layer && !side.conductance.empty()) sum += side.conductance[side.at(cell)];
  }
  return sum;
}

const double* Medium::with_sides(std::vector<double> Side::*values, Index k, Index j, const double* row,
                                 double* room) const {
  if (std::none_of(sides.begin(), sides.end(), [&](const Side& side) { return touches(side, values, k, j); })) {
    return row;
  }
  if (row != room) std::copy_n(row, n[2], room);
  add_sides(values, k, j, room, [](const Side&) { return true; });
  return room;
}

}  // namespace multirung
