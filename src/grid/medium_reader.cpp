#include "grid/medium_reader.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "backend/held.hpp"
#include "backend/loops.hpp"

namespace multirung {
namespace {

/// Counts the cells whose open faces differ by more than a factor of a million.
MULTIRUNG_LOOP Sums count_jumps(const MediumView& medium, const Segment& cells) {
  Sums jumps{};
  for (Index x = 0, at = medium.box.at(cells.first); x < cells.count; ++x, ++at) {
    double least = infinite<double>;
    double most = 0;
    for (int face = 0; face < 6; ++face) {
      const double g = medium.conductance(face / 2, at + face % 2 * medium.box.stride[face / 2]);
      least = g > 0 ? smaller(least, g) : least;
      most = larger(most, g);
    }
    jumps[0] += most > 1e6 * least ? 1 : 0;
  }
  return jumps;
}

/// Returns the greatest kind, and whether any is void.
MULTIRUNG_LOOP Largest copy_kinds(const FieldRows& given, std::uint8_t* kinds, const PaddedBox& box,
                                  const Segment& cells) {
  std::uint8_t* to = kinds + box.at(cells.first);
  const std::uint8_t* from = given.bytes(cells, to);
  if (from != to) copy_values(from, cells.count, to);
  std::uint8_t least = UINT8_MAX;
  std::uint8_t most = 0;
  for (Index x = 0, count = cells.count; x < count; ++x) {
    least = smaller(least, from[x]);
    most = larger(most, from[x]);
  }
  return {static_cast<double>(most), least == void_cell ? 1.0 : 0.0};
}

MULTIRUNG_LOOP Extremes copy_coefficient(const FieldRows& given, double* to, const PaddedBox& box,
                                         Meaningful meaningful, const Segment& cells) {
  const Index start = box.at(cells.first);
  const double* from = given.read(cells.in(to + start));
  Extremes extremes;
  for (Index x = 0, count = cells.count; x < count; ++x) {
    const bool counts = meaningful.at(start + x);
    if (counts) extremes.include(from[x]);
    to[start + x] = counts ? from[x] : 0;
  }
  return extremes;
}

MULTIRUNG_LOOP void fill_row(double* row, double value, Index begin, Index end) {
  fill_values(row + begin, end - begin, value);
}

/// Returns how many it made void.
MULTIRUNG_LOOP Sums close_cells_without_k(const MediumView& medium, Index begin, Index end) {
  const auto conducts = [&](int axis, Index at) {
    return medium.k_of[axis] != nullptr ? medium.k_of[axis][at] > 0 : medium.constant_k[axis] > 0;
  };
  Sums closed{};
  for (Index at = begin; at < end; ++at) {
    if (medium.kinds[at] == void_cell || conducts(2, at) || conducts(1, at) || conducts(0, at)) continue;
    medium.kinds[at] = void_cell;
    ++closed[0];
  }
  return closed;
}

MULTIRUNG_KERNEL bool ends_differ(double first, double last) { return std::abs(first - last) > 1e-6 * first; }

MULTIRUNG_LOOP Sums count_unequal_ends(const double* faces, const PaddedBox& box, Index period, const Segment& cells) {
  Sums count{};
  const double* first = faces + box.at(cells.first);
  for (Index x = 0; x < cells.count; ++x) count[0] += ends_differ(first[x], first[x + period]) ? 1 : 0;
  return count;
}

}  // namespace

void MediumReader::read() {
  require_same_on_ranks();
  read_axes();
  read_cells();
  if (problem_.faces.empty()) read_k();
  medium_.wrap(medium_.kinds);
  for (int axis = 0; axis < 3; ++axis) {
    if (frame_.has_axis(axis) && !problem_.faces.empty()) read_faces(axis);
    medium_.has_closed_faces |= medium_.extends[axis] && k_range_[axis].has_zero;
  }
  read_c();
  medium_.set_sides(read_sides(medium_, problem_));
  find_scale();
  if (c_range_.lowest < 0) medium_.waves = measure_waves(medium_, problem_.c, c_range_.lowest);
}

void MediumReader::require_same_on_ranks() const {
  const Ranks& ranks = team_.ranks();
  if (!ranks.are_several()) return;
  std::vector<double> facts{static_cast<double>(problem_.faces.size())};
  const auto add = [&](const Field& field) {
    facts.push_back(field.is_constant() ? field.constant() : infinite<double>);
  };
  std::ranges::for_each(problem_.k, add);
  add(problem_.c);
  ranks.require_same("k or c: each must be an array on all of them, or else one number", facts);
  ranks.require_same("spacing", problem_.spacing);
}

void MediumReader::read_axes() {
  frame_.require_one_or_each("k", problem_.k.size());
  frame_.require_one_or_each("faces", problem_.faces.size());
  frame_.require_one_or_each("spacing", problem_.spacing.size());
  medium_.partition = frame_.partition().wrapped(periodic_axes(frame_, problem_));
  medium_.periodic = medium_.partition.periodic();
  if (!problem_.k.empty() && !problem_.faces.empty()) throw std::invalid_argument("give k or faces, not both");
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame_.has_axis(axis)) continue;
    const double h = medium_.spacing[axis] = problem_.spacing.empty() ? 1 : frame_.entry(problem_.spacing, axis);
    if (!(h >= 1e-150 && h <= 1e150)) {
      throw std::invalid_argument(frame_.entry_name("spacing", problem_.spacing.size(), axis) + " is " +
                                  format_number(h) + "; it must be positive, between 1e-150 and 1e150");
    }
    medium_.per_area[axis] = medium_.extends[axis] ? 1 / (h * h) : 0;
  }
}

void MediumReader::read_cells() {
  const Held cells = Held::for_kernels(problem_.cells, team_);
  medium_.kinds = (medium_.kinds_ = team_.allocate<std::uint8_t>(medium_.box.size)).data();
  const Largest found =
      over_cells<copy_kinds>(team_, medium_.n, frame_.view(cells, "cells"), medium_.kinds, medium_.box);
  medium_.has_fixed = found[0] == static_cast<double>(fixed_cell);
  medium_.has_void = found[1] > 0;
  if (found[0] <= static_cast<double>(fixed_cell)) return;
  const Medium& host = medium_.on_host();
  frame_.refuse_first(
      medium_.n, [&](const Triple& cell) { return host.kind(cell) > fixed_cell; }, "cells",
      frame_.view(Held::on_host(problem_.cells, team_), "cells"),
      "use 0 for void, 1 for free and 2 for fixed, or a boolean array");
}

Extremes MediumReader::copy(const Field& field, const std::string& name, const Triple& box, const Buffer<double>& to,
                            Sign sign, const Meaningful& meaningful, Index shift) const {
  const Shape shape = frame_.to_array_order(box);
  const Extremes extremes =
      over_cells<copy_coefficient>(team_, box, frame_.view(Held::for_kernels(field, team_), name, shape),
                                   to.data() + shift, medium_.box, meaningful);
  if (extremes.has_invalid || !is_allowed(extremes.lowest, sign)) {
    const Mirror<double> copied = team_.fetch(to);
    const auto is_bad = [&](const Triple& cell) { return !is_allowed(copied[shift + medium_.box.at(cell)], sign); };
    frame_.refuse_first(box, is_bad, name, frame_.view(Held::on_host(field, team_), name, shape), remedy_for(sign));
  }
  return extremes;
}

void MediumReader::read_k() {
  const std::vector<Field> k = problem_.k.empty() ? std::vector<Field>{1.0} : problem_.k;
  const bool varies = !std::ranges::all_of(k, [](const Field& field) { return field.is_constant(); });
  medium_.k_is_shared = k.size() == 1;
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
      const Buffer<double>& array = medium_.k_arrays_.emplace_back(team_.allocate<double>(medium_.box.size));
      k_range_[axis] = copy(frame_.entry(k, axis), name, medium_.n, array, Sign::not_negative, {medium_.kinds});
      medium_.wrap(array.data());
    } else {
      k_range_[axis] = k_range_[2];
    }
    medium_.k_of[axis] = medium_.k_arrays_.back().data();
  }
  const auto voided = static_cast<Index>(
      k_range_[2].has_zero ? over_range<close_cells_without_k>(team_, medium_.box.size, 1, medium_)[0] : 0);
  medium_.has_void |= voided > 0;
  for (Extremes& range : k_range_) range.count -= varies && range.count > 0 ? voided : 0;
  if (k.size() > 1) return;
  for (Extremes& range : k_range_) range.has_zero = false;  // Those cells are void now.
}

void MediumReader::read_faces(int axis) {
  const GivenFaces faces = given_faces(frame_, problem_, axis);
  medium_.inner_faces_only[axis] = faces.inner_only;
  medium_.conductivity = Conductivity::per_face;
  if (!medium_.extends[axis]) return;

  // The outer faces, which have a void ghost on one side, are the sides' business.
  const Index step = medium_.box.stride[axis];
  const Index shift = faces.inner_only && frame_.partition().is_outer({axis, 0}) ? step : 0;
  const Buffer<double>& array = medium_.k_arrays_.emplace_back(team_.allocate<double>(medium_.box.size));
  k_range_[axis] = copy(faces.values, faces.name, faces.box, array, Sign::not_negative,
                        {.kinds = medium_.kinds + shift, .step = step}, shift);
  medium_.k_of[axis] = array.data();
  require_equal_ends(axis, faces, array);
  medium_.wrap(array.data());
}

void MediumReader::require_equal_ends(int axis, const GivenFaces& faces, const Buffer<double>& array) const {
  const Triple layer = with(medium_.n, axis, 1);
  const Index period = medium_.n[axis] * medium_.box.stride[axis];
  const auto refuse = [&](FunctionRef<bool(const Triple&)> is_bad, std::string_view remedy) {
    frame_.refuse_first(layer, is_bad, faces.name,
                        frame_.view(Held::on_host(faces.values, team_), faces.name, faces.values.shape()), remedy);
  };
  if (medium_.periodic[axis] &&
      over_cells<count_unequal_ends>(team_, layer, array.data(), medium_.box, period)[0] > 0) {
    const Mirror<double> copied = team_.fetch(array);
    refuse(
        [&](const Triple& cell) {
          return ends_differ(copied[medium_.box.at(cell)], copied[medium_.box.at(cell) + period]);
        },
        "on a periodic axis the first and the last face are one, so make them equal");
  }
  if (!medium_.partition.cut()[axis]) return;
  Beyond<double> beyond;
  medium_.partition.look_across(beyond, [&](Face face, const Triple& cell) {
    return array[medium_.box.at(cell) + medium_.box.stride[face.axis]];
  });
  refuse(
      [&](const Triple& cell) {
        return beyond.view.is_crossed(cell, axis, -1) &&
               ends_differ(array[medium_.box.at(cell)], beyond.view.at(cell, axis, -1));
      },
      "the first face of a block is also the last of the block before, round a periodic axis too, so make them equal");
}

void MediumReader::read_c() {
  medium_.c_varies = !problem_.c.is_constant();
  medium_.c = (medium_.c_ = team_.allocate<double>(medium_.c_varies ? medium_.box.size : medium_.n[2])).data();
  if (medium_.c_varies) {
    c_range_ = copy(problem_.c, "c", medium_.n, medium_.c_, Sign::any, {medium_.kinds, free_cell});
    return;
  }
  const double c = medium_.constant_c = problem_.c.constant();
  c_range_.include(c);
  if (c_range_.has_invalid)
    throw std::invalid_argument("c is " + format_number(c) + "; " + std::string(remedy_for(Sign::any)));
  over_range<fill_row>(team_, medium_.n[2], 1, medium_.c_.data(), c);
}

void MediumReader::find_scale() {
  Extremes conductance;
  for (int axis = 0; axis < 3; ++axis) {
    const Extremes& k = k_range_[axis];
    if (k.count > 0) medium_.mean_k[axis] = k.sum / static_cast<double>(k.count);
    if (k.most == 0 || !medium_.extends[axis]) continue;
    conductance.include(k.least * medium_.per_area[axis]);
    conductance.include(k.most * medium_.per_area[axis]);
  }
  double& ground = medium_.strongest_ground = std::max(c_range_.most, -c_range_.lowest);
  for (const Side& side : medium_.sides) ground = std::max(ground, side.most_conductance);
  const double most = std::max(conductance.most, ground);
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
  if (medium_.contrast <= 1e15) return;
  if (medium_.contrast <= 1e21 && over_cells<count_jumps>(team_, medium_.n, medium_)[0] == 0) return;
  throw std::invalid_argument("the coefficients k / spacing^2 and c range from " + format_number(least) + " to " +
                              format_number(most) +
                              ", and the limit is a ratio of 1e15, or 1e21 if k varies smoothly; " +
                              "use void cells (k = 0) for insulators, and fixed cells to hold a value");
}

}  // namespace multirung
