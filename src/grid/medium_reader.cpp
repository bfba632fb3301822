#include "grid/medium_reader.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

#include "grid/side_reader.hpp"

namespace multirung {
namespace {

/// Whether the open faces of each cell are within a factor of a million of each other.
bool is_smooth(const Medium& medium, const Team& team) {
  const auto count_jumps = [&](Index begin, Index end) {
    Sums jumps{};
    for_each_cell(with(medium.n, 0, end - begin), [&](const Triple& cell) {
      const Index at = medium.box.at(with(cell, 0, begin + cell[0]));
      double least = std::numeric_limits<double>::infinity();
      double most = 0;
      for (int face = 0; face < 6; ++face) {
        const double g = medium.conductance(face / 2, at + face % 2 * medium.box.stride[face / 2]);
        least = g > 0 ? std::min(least, g) : least;
        most = std::max(most, g);
      }
      jumps[0] += most > 1e6 * least ? 1 : 0;
    });
    return jumps;
  };
  return team.sum(medium.n[0], medium.n[1] * medium.n[2], count_jumps)[0] == 0;
}

}  // namespace

void MediumReader::read() {
  read_axes();
  read_cells();
  if (problem_.faces.empty()) read_k();
  medium_.wrap(medium_.kinds.data());
  for (int axis = 0; axis < 3; ++axis) {
    if (frame_.has_axis(axis) && !problem_.faces.empty()) read_faces(axis);
    medium_.has_closed_faces |= medium_.n[axis] > 1 && k_range_[axis].has_zero;
  }
  read_c();
  medium_.sides = read_sides(medium_, problem_);
  find_scale();
  if (c_range_.lowest < 0) medium_.waves = measure_waves(medium_, frame_.view(problem_.c, "c"), c_range_.lowest, team_);
}

void MediumReader::read_axes() {
  frame_.require_one_or_each("k", problem_.k.size());
  frame_.require_one_or_each("faces", problem_.faces.size());
  frame_.require_one_or_each("spacing", problem_.spacing.size());
  medium_.periodic = periodic_axes(frame_, problem_);
  if (!problem_.k.empty() && !problem_.faces.empty()) throw std::invalid_argument("give k or faces, not both");
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame_.has_axis(axis)) continue;
    const double h = medium_.spacing[axis] = problem_.spacing.empty() ? 1 : frame_.entry(problem_.spacing, axis);
    if (!(h >= 1e-150 && h <= 1e150)) {
      throw std::invalid_argument(frame_.entry_name("spacing", problem_.spacing.size(), axis) + " is " +
                                  format_number(h) + "; it must be positive, between 1e-150 and 1e150");
    }
    medium_.per_area[axis] = medium_.n[axis] > 1 ? 1 / (h * h) : 0;
  }
}

void MediumReader::read_cells() {
  const FieldRows cells = frame_.view(problem_.cells, "cells");
  const Triple n = medium_.n;
  medium_.kinds = team_.allocate<std::uint8_t>(medium_.box.size);
  std::atomic<bool> has_void = false;
  std::atomic<bool> has_invalid = false;
  team_.share(n[0] * n[1], n[2], [&](Index begin, Index end) {
    std::uint8_t least = UINT8_MAX;
    std::uint8_t most = 0;
    for (Index row = begin, length = n[2]; row < end; ++row) {
      std::uint8_t* to = &medium_.kinds[medium_.box.at({row / n[1], row % n[1], 0})];
      const std::uint8_t* from = cells.bytes(row / n[1], row % n[1], length, to);
      if (from != to) std::copy_n(from, length, to);
      for (Index x = 0; x < length; ++x) {
        least = std::min(least, from[x]);
        most = std::max(most, from[x]);
      }
    }
    if (least == void_cell) has_void = true;
    if (most > fixed_cell) has_invalid = true;
  });
  medium_.has_void = has_void;
  if (!has_invalid) return;
  frame_.refuse_first(
      n, [&](const Triple& cell) { return medium_.kind(cell) > fixed_cell; }, "cells", cells,
      "use 0 for void, 1 for free and 2 for fixed, or a boolean array");
}

template <class Matters>
Extremes MediumReader::copy(const FieldRows& values, const std::string& name, const Triple& box, double* to, Sign sign,
                            Matters matters) const {
  std::vector<Extremes> of_plane(box[0]);
  team_.share(box[0], box[1] * box[2], [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      Extremes extremes;
      for (Index j = 0; j < box[1]; ++j) {
        const Index start = medium_.box.at({k, j, 0});
        const double* from = values.row(k, j, box[2], to + start);
        for (Index x = 0; x < box[2]; ++x) {
          const bool counts = matters(start + x);
          if (counts) extremes.include(from[x]);
          to[start + x] = counts ? from[x] : 0;
        }
      }
      of_plane[k] = extremes;
    }
  });
  Extremes extremes;
  for (const Extremes& part : of_plane) extremes.include(part);
  if (extremes.has_invalid || !is_allowed(extremes.lowest, sign)) {
    const auto is_bad = [&](const Triple& cell) { return !is_allowed(to[medium_.box.at(cell)], sign); };
    frame_.refuse_first(box, is_bad, name, values, remedy_for(sign));
  }
  return extremes;
}

void MediumReader::read_k() {
  const std::vector<Field> k = problem_.k.empty() ? std::vector<Field>{1.0} : problem_.k;
  const bool varies = !std::all_of(k.begin(), k.end(), [](const Field& field) { return field.is_constant(); });
  medium_.k_is_shared = k.size() == 1;
  const std::uint8_t* kinds = medium_.kinds.data();
  for (int axis = 2; axis >= 0; --axis) {
    if (!frame_.has_axis(axis)) continue;
    const std::string name = frame_.entry_name("k", k.size(), axis);
    if (!varies) {
      k_range_[axis].include(medium_.constant_k[axis] = frame_.entry(k, axis).constant());
      if (is_allowed(medium_.constant_k[axis], Sign::not_negative)) continue;
      throw std::invalid_argument(name + " is " + format_number(medium_.constant_k[axis]) + "; " +
                                  std::string(remedy_for(Sign::not_negative)));
    }
    medium_.conductivity = Conductivity::per_cell;
    if (axis == 2 || k.size() > 1) {
      double* array = medium_.k_arrays_.emplace_back(team_.allocate<double>(medium_.box.size)).data();
      k_range_[axis] = copy(frame_.view(frame_.entry(k, axis), name), name, medium_.n, array, Sign::not_negative,
                            [=](Index at) { return kinds[at] != void_cell; });
      medium_.wrap(array);
    } else {
      k_range_[axis] = k_range_[2];
    }
    medium_.k_of[axis] = medium_.k_arrays_.back().data();
  }
  const Index voided = k_range_[2].has_zero ? close_cells_without_k() : 0;
  for (Extremes& range : k_range_) range.count -= varies && range.count > 0 ? voided : 0;
  if (k.size() > 1) return;
  for (Extremes& range : k_range_) range.has_zero = false;  // Those cells are void now.
}

Index MediumReader::close_cells_without_k() {
  const auto conducts = [&](int axis, Index at) {
    return medium_.k_of[axis] != nullptr ? medium_.k_of[axis][at] > 0 : medium_.constant_k[axis] > 0;
  };
  std::atomic<Index> closed = 0;
  team_.share(medium_.box.size, 1, [&](Index begin, Index end) {
    Index count = 0;
    for (Index at = begin; at < end; ++at) {
      if (medium_.kinds[at] == void_cell || conducts(2, at) || conducts(1, at) || conducts(0, at)) continue;
      medium_.kinds[at] = void_cell;
      ++count;
    }
    closed += count;
  });
  medium_.has_void |= closed > 0;
  return closed;
}

void MediumReader::read_faces(int axis) {
  const Triple n = medium_.n;
  const auto [faces, name, inner_only] = view_faces(frame_, problem_, axis);
  const Triple box = with(n, axis, n[axis] + (inner_only ? -1 : 1));
  medium_.inner_faces_only[axis] = inner_only;
  medium_.conductivity = Conductivity::per_face;
  if (n[axis] == 1) return;

  // The outer faces, which have a void ghost on one side, are the sides' business.
  const Index step = medium_.box.stride[axis];
  const Index shift = inner_only ? step : 0;
  double* array = medium_.k_arrays_.emplace_back(team_.allocate<double>(medium_.box.size)).data();
  const std::uint8_t* kinds = medium_.kinds.data() + shift;
  k_range_[axis] = copy(faces, name, box, array + shift, Sign::not_negative,
                        [=](Index at) { return kinds[at] != void_cell && kinds[at - step] != void_cell; });
  medium_.k_of[axis] = array;
  if (!medium_.periodic[axis]) return;

  const auto differs = [&](const Triple& cell) {
    const double* first = array + medium_.box.at(cell);
    return std::abs(first[0] - first[n[axis] * step]) > 1e-6 * first[0];
  };
  frame_.refuse_first(with(n, axis, 1), differs, name, faces,
                      "on a periodic axis the first and the last face are one, so make them equal");
  medium_.wrap(array);
}

void MediumReader::read_c() {
  const FieldRows c = frame_.view(problem_.c, "c");
  medium_.c_varies = !c.is_constant();
  medium_.c = team_.allocate<double>(medium_.c_varies ? medium_.box.size : medium_.n[2]);
  if (medium_.c_varies) {
    const std::uint8_t* kinds = medium_.kinds.data();
    c_range_ = copy(c, "c", medium_.n, medium_.c.data(), Sign::any, [=](Index at) { return kinds[at] == free_cell; });
    return;
  }
  c_range_.include(c.at({}));
  if (c_range_.has_invalid)
    throw std::invalid_argument("c is " + format_number(c.at({})) + "; " + std::string(remedy_for(Sign::any)));
  std::fill_n(medium_.c.data(), medium_.n[2], c.at({}));
}

void MediumReader::find_scale() {
  Extremes conductance;
  for (int axis = 0; axis < 3; ++axis) {
    const Extremes& k = k_range_[axis];
    if (k.count > 0) medium_.mean_k[axis] = k.sum / static_cast<double>(k.count);
    if (k.most == 0 || medium_.n[axis] == 1) continue;
    conductance.include(k.least * medium_.per_area[axis]);
    conductance.include(k.most * medium_.per_area[axis]);
  }
  double most = std::max({conductance.most, c_range_.most, -c_range_.lowest});
  for (const Side& side : medium_.sides) {
    for (const double g : side.conductance) most = std::max(most, g);
  }
  if (most == 0 && !conductance.has_zero) return;
  if (!(most >= 1e-290 && most <= 1e290)) {
    throw std::invalid_argument("k / spacing^2 or c reaches " + format_number(most) +
                                ", too near the ends of double precision; change the units");
  }
  // A c that is large everywhere makes small conductances harmless.
  const double least_c = c_range_.has_zero || c_range_.lowest < 0 || c_range_.count == 0 ? 0 : c_range_.least;
  const double least_face = conductance.has_zero ? 0 : conductance.least;
  const double least = std::min(std::max(least_face, least_c), most);
  medium_.scale = most;
  medium_.contrast = most / least;
  // Past 1e15 a weak face is lost in the rounding of a strong one. No residual then shows the error of a strong island
  // in weak surroundings. The far tails of a smooth field make no such island.
  if (medium_.contrast <= 1e15 || (medium_.contrast <= 1e21 && is_smooth(medium_, team_))) return;
  throw std::invalid_argument("the coefficients k / spacing^2 and c range from " + format_number(least) + " to " +
                              format_number(most) +
                              ", and the limit is a ratio of 1e15, or 1e21 if k varies smoothly; " +
                              "use void cells (k = 0) for insulators, and fixed cells to hold a value");
}

}  // namespace multirung
