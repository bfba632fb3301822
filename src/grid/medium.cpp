#include "grid/medium.hpp"

#include <algorithm>
#include <cmath>

#include "grid/medium_reader.hpp"

namespace multirung {

PaddedBox::PaddedBox(const Triple& extents) : stride{0, 0, 1}, origin(1), size(extents[2] + 2) {
  for (int axis : {1, 0}) {
    if (extents[axis] == 1) continue;
    stride[axis] = size;
    origin += size;
    size *= extents[axis] + 2;
  }
  size += 4 * vector_width;  // The last vector of a row reads on past its end.
}

void Extremes::include(double value) {
  has_invalid |= !(value >= 0 && value <= std::numeric_limits<double>::max());
  has_zero |= value == 0;
  if (!(value > 0)) return;
  least = std::min(least, value);
  most = std::max(most, value);
  sum += value;
  ++count;
}

void Extremes::include(const Extremes& other) {
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  sum += other.sum;
  count += other.count;
  has_zero |= other.has_zero;
  has_invalid |= other.has_invalid;
}

Medium::Medium(const Problem& problem, const Frame& problem_frame, const Team& team)
    : frame(problem_frame), n(frame.extents()), box(n) {
  Reader(*this, problem, team).read();
}

double Medium::bytes_per_cell(const Problem& problem) {
  const auto varies = [](const Field& field) { return !field.is_constant(); };
  const bool k_varies = std::any_of(problem.k.begin(), problem.k.end(), varies);
  const std::size_t arrays = (k_varies ? problem.k.size() : 0) + problem.faces.size() + (varies(problem.c) ? 1 : 0);
  return static_cast<double>(1 + sizeof(double) * arrays);
}

bool Medium::is_open(int axis, const Triple& cell) const {
  if (conductivity == Conductivity::constant) return constant_k[axis] > 0;
  const double* k = k_of[axis] + box.at(cell);
  return *k > 0 && (conductivity == Conductivity::per_face || *(k - box.stride[axis]) > 0);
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
