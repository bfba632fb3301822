#include "grid/medium_reader.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

namespace multirung {
namespace {

constexpr std::string_view finite_and_not_negative = "it must be finite and at least 0";

void require_one_or_each(const std::string& name, std::size_t entries, int rank) {
  if (entries <= 1 || entries == static_cast<std::size_t>(rank)) return;
  throw std::invalid_argument(name + " has " + std::to_string(entries) + " entries; give one, or one for each of the " +
                              std::to_string(rank) + " axes");
}

void drop_if_zero(std::vector<double>& values) {
  if (std::all_of(values.begin(), values.end(), [](double value) { return value == 0; })) values = {};
}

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
  wrap(medium_.kinds.data());
  for (int axis = 0; axis < 3; ++axis) {
    if (medium_.frame.has_axis(axis) && !problem_.faces.empty()) read_faces(axis);
    medium_.has_closed_faces |= medium_.n[axis] > 1 && k_range_[axis].has_zero;
  }
  read_c();
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium_.frame.has_axis(axis)) continue;
    read_side(axis, 0, sides_of(axis).low);
    read_side(axis, 1, sides_of(axis).high);
  }
  find_scale();
}

std::string MediumReader::name_of(const std::string& list, std::size_t entries, int axis) const {
  return entries == 1 ? list : list + "[" + std::to_string(medium_.frame.array_axis(axis)) + "]";
}

void MediumReader::read_axes() {
  const int rank = medium_.frame.shape().rank();
  require_one_or_each("k", problem_.k.size(), rank);
  require_one_or_each("faces", problem_.faces.size(), rank);
  require_one_or_each("spacing", problem_.spacing.size(), rank);
  require_one_or_each("sides", problem_.sides.size(), rank);
  if (!problem_.k.empty() && !problem_.faces.empty()) throw std::invalid_argument("give k or faces, not both");
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium_.frame.has_axis(axis)) continue;
    const double h = medium_.spacing[axis] = problem_.spacing.empty() ? 1 : entry(problem_.spacing, axis);
    if (!(h >= 1e-150 && h <= 1e150)) {
      throw std::invalid_argument(name_of("spacing", problem_.spacing.size(), axis) + " is " + format_number(h) +
                                  "; it must be positive, between 1e-150 and 1e150");
    }
    const Sides sides = sides_of(axis);
    const bool periodic = std::holds_alternative<Periodic>(sides.low);
    if (periodic != std::holds_alternative<Periodic>(sides.high)) {
      throw std::invalid_argument(name_of("sides", problem_.sides.size(), axis) +
                                  " is Periodic at one end only; make both ends Periodic, or neither");
    }
    medium_.periodic[axis] = periodic && medium_.n[axis] > 1;
    medium_.per_area[axis] = medium_.n[axis] > 1 ? 1 / (h * h) : 0;
  }
}

void MediumReader::read_cells() {
  const FieldRows cells = medium_.frame.view(problem_.cells, "cells");
  const Triple n = medium_.n;
  medium_.kinds = Buffer<std::uint8_t>(medium_.box.size);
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
  medium_.frame.refuse_first(
      n, [&](const Triple& cell) { return medium_.kind(cell) > fixed_cell; }, "cells", cells,
      "use 0 for void, 1 for free and 2 for fixed, or a boolean array");
}

template <class Matters>
Extremes MediumReader::copy(const FieldRows& values, const std::string& name, const Triple& box, double* to,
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
  if (extremes.has_invalid) {
    const auto is_bad = [&](const Triple& cell) {
      const double value = to[medium_.box.at(cell)];
      return value < 0 || !std::isfinite(value);
    };
    medium_.frame.refuse_first(box, is_bad, name, values, finite_and_not_negative);
  }
  return extremes;
}

template <class T>
void MediumReader::wrap(T* array) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium_.periodic[axis]) continue;
    const Index step = medium_.box.stride[axis];
    const Index period = medium_.n[axis] * step;
    for_each_cell(with(medium_.n, axis, 1), [&](const Triple& cell) {
      T* first = array + medium_.box.at(cell);
      first[-step] = first[period - step];
      first[period] = first[0];
    });
  }
}

void MediumReader::read_k() {
  const std::vector<Field> k = problem_.k.empty() ? std::vector<Field>{1.0} : problem_.k;
  const bool varies = !std::all_of(k.begin(), k.end(), [](const Field& field) { return field.is_constant(); });
  const std::uint8_t* kinds = medium_.kinds.data();
  for (int axis = 2; axis >= 0; --axis) {
    if (!medium_.frame.has_axis(axis)) continue;
    const std::string name = name_of("k", k.size(), axis);
    if (!varies) {
      k_range_[axis].include(medium_.constant_k[axis] = entry(k, axis).constant());
      if (!k_range_[axis].has_invalid) continue;
      throw std::invalid_argument(name + " is " + format_number(medium_.constant_k[axis]) + "; " +
                                  std::string(finite_and_not_negative));
    }
    medium_.conductivity = Conductivity::per_cell;
    if (axis == 2 || k.size() > 1) {
      double* array = medium_.k_arrays_.emplace_back(medium_.box.size).data();
      k_range_[axis] = copy(medium_.frame.view(entry(k, axis), name), name, medium_.n, array,
                            [=](Index at) { return kinds[at] != void_cell; });
      wrap(array);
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
  const Frame& frame = medium_.frame;
  const Triple n = medium_.n;
  const std::string name = name_of("faces", problem_.faces.size(), axis);
  const Field& field = entry(problem_.faces, axis);
  const Sides sides = sides_of(axis);
  const bool inner_only = std::holds_alternative<Neumann>(sides.low) && std::holds_alternative<Neumann>(sides.high) &&
                          field.shape() == frame.to_array_order(with(n, axis, n[axis] - 1));
  const Triple box = with(n, axis, n[axis] + (inner_only ? -1 : 1));
  const FieldRows& faces = faces_[axis] = frame.view(field, name, frame.to_array_order(box));
  medium_.conductivity = Conductivity::per_face;
  if (n[axis] == 1) return;

  // The outer faces, which have a void ghost on one side, are the sides' business.
  const Index step = medium_.box.stride[axis];
  const Index shift = inner_only ? step : 0;
  double* array = medium_.k_arrays_.emplace_back(medium_.box.size).data();
  const std::uint8_t* kinds = medium_.kinds.data() + shift;
  k_range_[axis] = copy(faces, name, box, array + shift,
                        [=](Index at) { return kinds[at] != void_cell && kinds[at - step] != void_cell; });
  medium_.k_of[axis] = array;
  if (!medium_.periodic[axis]) return;

  const auto differs = [&](const Triple& cell) {
    const double* first = array + medium_.box.at(cell);
    return std::abs(first[0] - first[n[axis] * step]) > 1e-6 * first[0];
  };
  frame.refuse_first(with(n, axis, 1), differs, name, faces,
                     "on a periodic axis the first and the last face are one, so make them equal");
  wrap(array);
}

void MediumReader::read_c() {
  medium_.c_varies = !problem_.c.is_constant();
  medium_.c = Buffer<double>(medium_.c_varies ? medium_.box.size : medium_.n[2]);
  if (medium_.c_varies) {
    const std::uint8_t* kinds = medium_.kinds.data();
    c_range_ = copy(medium_.frame.view(problem_.c, "c"), "c", medium_.n, medium_.c.data(),
                    [=](Index at) { return kinds[at] == free_cell; });
    return;
  }
  const double c = problem_.c.constant();
  c_range_.include(c);
  if (c_range_.has_invalid) {
    throw std::invalid_argument("c is " + format_number(c) + "; " + std::string(finite_and_not_negative));
  }
  std::fill_n(medium_.c.data(), medium_.n[2], c);
}

void MediumReader::check_layer(const Side& side, const FieldRows& values, const std::string& name, Index place,
                               bool may_be_negative) const {
  const int axis = side.axis;
  const auto is_bad = [&](const Triple& cell) {
    if (cell[axis] != place || medium_.kind(with(cell, axis, side.layer)) != free_cell) return false;
    const double value = values.at(cell);
    return !std::isfinite(value) || (value < 0 && !may_be_negative);
  };
  bool any_bad = false;
  for_each_cell(with(medium_.n, axis, 1), [&](const Triple& cell) { any_bad |= is_bad(with(cell, axis, place)); });
  if (!any_bad) return;
  medium_.frame.refuse_first(with(medium_.n, axis, place + 1), is_bad, name, values,
                             may_be_negative ? "it must be finite" : finite_and_not_negative);
}

void MediumReader::read_side(int axis, int end, const Condition& condition) {
  const auto* neumann = std::get_if<Neumann>(&condition);
  const auto* dirichlet = std::get_if<Dirichlet>(&condition);
  const auto* robin = std::get_if<Robin>(&condition);
  const bool insulates = neumann != nullptr && neumann->inflow.is_constant() && neumann->inflow.constant() == 0;
  if (insulates || std::holds_alternative<Periodic>(condition)) return;
  medium_.dirichlet[axis][end] = dirichlet != nullptr;
  medium_.has_robin |= robin != nullptr;

  const Frame& frame = medium_.frame;
  const Triple layer = with(medium_.n, axis, 1);
  Side side{axis, end * (medium_.n[axis] - 1), with({layer[1] * layer[2], layer[2], 1}, axis, 0), {}, {}};
  const auto view = [&](const Field& field, const std::string& what, bool may_be_negative) {
    const std::string name = "sides: the " + what + " at the " + (end == 0 ? "low" : "high") + " end of axis " +
                             std::to_string(frame.array_axis(axis));
    const FieldRows values = frame.view_side(field, name, axis);
    check_layer(side, values, name, side.layer, may_be_negative);
    return values;
  };
  const FieldRows given = neumann != nullptr     ? view(neumann->inflow, "Neumann inflow", true)
                          : dirichlet != nullptr ? view(dirichlet->value, "Dirichlet value", true)
                                                 : view(std::get<Robin>(condition).ambient, "Robin ambient", true);
  const FieldRows transfer = robin != nullptr ? view(robin->h, "Robin h", false) : FieldRows{};
  const Index outer_face = end * medium_.n[axis];
  const bool per_face = medium_.conductivity == Conductivity::per_face;
  if (per_face && neumann == nullptr) {
    check_layer(side, faces_[axis], name_of("faces", problem_.faces.size(), axis), outer_face, false);
  }
  const auto k_at = [&](const Triple& cell) {
    if (per_face) return faces_[axis].at(with(cell, axis, outer_face));
    if (medium_.conductivity == Conductivity::constant) return medium_.constant_k[axis];
    return medium_.k_of[axis][medium_.box.at(with(cell, axis, side.layer))];
  };

  const double h = medium_.spacing[axis];
  side.conductance.resize(layer[0] * layer[1] * layer[2]);
  side.drive.resize(side.conductance.size());
  for_each_cell(layer, [&](const Triple& cell) {
    if (medium_.kind(with(cell, axis, side.layer)) != free_cell) return;
    if (neumann != nullptr) {
      side.drive[side.at(cell)] = given.at(cell) / h;
      return;
    }
    // Half a cell of the medium, in series with Robin's film.
    const double half_cell = 2 * k_at(cell) / (h * h);
    const double film = transfer.at(cell) / h;
    const double g = robin == nullptr ? half_cell : film > 0 ? half_cell * (film / (half_cell + film)) : 0;
    side_range_.include(g);
    side.conductance[side.at(cell)] = g;
    side.drive[side.at(cell)] = g * given.at(cell);
  });
  drop_if_zero(side.conductance);
  drop_if_zero(side.drive);
  medium_.sides.push_back(std::move(side));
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
  const double most = std::max({conductance.most, c_range_.most, side_range_.most});
  if (most == 0 && !conductance.has_zero) return;
  if (!(most >= 1e-290 && most <= 1e290)) {
    throw std::invalid_argument("k / spacing^2 or c reaches " + format_number(most) +
                                ", too near the ends of double precision; change the units");
  }
  // A c that is large everywhere makes small conductances harmless.
  const double least_c = c_range_.has_zero || c_range_.count == 0 ? 0 : c_range_.least;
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
