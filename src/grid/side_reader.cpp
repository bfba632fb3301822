#include "grid/side_reader.hpp"

#include <algorithm>
#include <stdexcept>

#include "backend/held.hpp"
#include "backend/loops.hpp"

namespace multirung {
namespace {

Sides sides_of(const Frame& frame, const Problem& problem, int axis) {
  return problem.sides.empty() ? Sides{} : frame.entry(problem.sides, axis);
}

/// A side's condition, as a kernel reads it.
struct GivenSide {
  /// The value outside, or the inflow.
  FieldRows value;
  FieldRows transfer;
  FieldRows faces;
};

struct SideCensus {
  MULTIRUNG_ANYWHERE void operator+=(const SideCensus& other) {
    most_conductance = larger(other.most_conductance, most_conductance);
    total_drive += other.total_drive;
    is_driven |= other.is_driven;
    has_invalid |= other.has_invalid;
  }

  double most_conductance = 0;
  double total_drive = 0;
  bool is_driven = false;
  bool has_invalid = false;
};

/// Writes the drives, and unless the side is Neumann's then the conductances and the slopes of both, `size` apart.
MULTIRUNG_LOOP SideCensus fill_side(const MediumView& medium, const Side& side, const GivenSide& given, double* to,
                                    Index size, const Segment& cells) {
  const int axis = side.axis;
  const double h = medium.spacing[axis];
  SideCensus census;
  for (Index x = 0; x < cells.count; ++x) {
    const Triple cell = with(cells.cell(x), axis, side.layer);
    if (medium.kind(cell) != free_cell) continue;
    double* own = to + side.at(cell);
    const double value = given.value.at(cell);
    census.has_invalid |= !is_allowed(value, Sign::any);
    if (side.is_dirichlet || side.is_robin) {
      // Half a cell of the medium, in series with Robin's film, joins the cell to the value outside.
      double k = medium.k_of[axis] != nullptr ? medium.k_of[axis][medium.box.at(cell)] : medium.constant_k[axis];
      if (medium.conductivity == MediumView::Conductivity::per_face)
        k = given.faces.at(with(cell, axis, side.end * medium.n[axis]));
      const double transfer = given.transfer.at(cell);
      census.has_invalid |= !is_allowed(k, Sign::not_negative) || !is_allowed(transfer, Sign::not_negative);
      const double half_cell = 2 * k / (h * h);
      const double film = transfer / h;
      const double share = side.is_dirichlet ? 1 : film > 0 ? film / (half_cell + film) : 0;
      own[0] = (own[size] = half_cell * share) * value;
      own[2 * size] = (own[3 * size] = 2 * share * share / (h * h)) * value;
      census.most_conductance = larger(own[size], census.most_conductance);
    } else {
      own[0] = value / h;
    }
    census.total_drive += own[0];
    census.is_driven |= own[0] != 0;
  }
  return census;
}

class SideReader {
 public:
  SideReader(const Medium& medium, const Problem& problem, int axis, int end)
      : medium_(medium),
        problem_(problem),
        team_(medium.team()),
        side_{axis, end, medium.partition.is_outer({axis, end}) ? end * (medium.n[axis] - 1) : -1},
        layer_(medium.layer_of(side_)) {
    side_.stride = with({layer_[1] * layer_[2], layer_[2], 1}, axis, 0);
  }

  void read(const Condition& condition, OwnedSides& sides) && {
    if (const auto* dirichlet = std::get_if<Dirichlet>(&condition)) {
      side_.is_dirichlet = true;
      value_ = {dirichlet->value, name_of("Dirichlet value")};
    } else if (const auto* robin = std::get_if<Robin>(&condition)) {
      side_.is_robin = true;
      value_ = {robin->ambient, name_of("Robin ambient")};
      transfer_ = {robin->h, name_of("Robin h")};
    } else {
      value_ = {std::get<Neumann>(condition).inflow, name_of("Neumann inflow")};
    }
    if (side_.layer < 0) value_.values = transfer_.values = {};
    const bool conducts = side_.is_dirichlet || side_.is_robin;
    if (conducts && medium_.conductivity == Medium::Conductivity::per_face) {
      faces_ = given_faces(medium_.frame, problem_, side_.axis);
    }

    const Index size = layer_[0] * layer_[1] * layer_[2];
    double* to = (sides.arrays[sides.list.count] = team_.allocate<double>((conducts ? 4 : 1) * size)).data();
    const auto held = hold(Held::for_kernels);
    const SideCensus census = over_cells<fill_side>(team_, layer_, medium_, side_, view(held), to, size);
    if (census.has_invalid) refuse(view(hold(Held::on_host)));
    side_.most_conductance = census.most_conductance;
    side_.total_drive = census.total_drive;
    if (census.is_driven) side_.drive = to;
    if (census.most_conductance > 0) side_.conductance = to + size;
    if (conducts) side_.drive_slope = to + 2 * size;
    if (conducts) side_.conductance_slope = to + 3 * size;
    sides.list.items[sides.list.count++] = side_;
  }

 private:
  struct Named {
    Field values;
    std::string name;
  };

  [[nodiscard]] std::string name_of(const std::string& what) const {
    return "sides: the " + what + " at the " + (side_.end == 0 ? "low" : "high") + " end of axis " +
           std::to_string(medium_.frame.array_axis(side_.axis));
  }

  [[nodiscard]] std::array<Held, 3> hold(Held (*bring)(const Field&, const Team&)) const {
    return {bring(value_.values, team_), bring(transfer_.values, team_), bring(faces_.values, team_)};
  }

  [[nodiscard]] GivenSide view(const std::array<Held, 3>& held) const {
    const Frame& frame = medium_.frame;
    return {frame.view_side(held[0], value_.name, side_.axis), frame.view_side(held[1], transfer_.name, side_.axis),
            frame.view(held[2], faces_.name, held[2].shape())};
  }

  void refuse(const GivenSide& given) const {
    check(given.value, value_.name, side_.layer, Sign::any);
    check(given.transfer, transfer_.name, side_.layer, Sign::not_negative);
    check(given.faces, faces_.name, side_.end * medium_.n[side_.axis], Sign::not_negative);
  }

  /// Refuses a bad value at `place` along the side's axis, where the side's cell is free.
  void check(const FieldRows& values, const std::string& name, Index place, Sign sign) const {
    const int axis = side_.axis;
    const Medium& host = medium_.on_host(Medium::Detail::outline);
    const auto is_bad = [&](const Triple& cell) {
      return cell[axis] == place && host.kind(with(cell, axis, side_.layer)) == free_cell &&
             !is_allowed(values.at(cell), sign);
    };
    host.frame.refuse_first(with(host.n, axis, side_.layer < 0 ? 0 : place + 1), is_bad, name, values,
                            remedy_for(sign));
  }

  const Medium& medium_;
  const Problem& problem_;
  const Team& team_;
  Side side_;
  Triple layer_;
  Named value_;
  Named transfer_;
  GivenFaces faces_{};
};

bool does_nothing(const Condition& condition) {
  const auto* neumann = std::get_if<Neumann>(&condition);
  return std::holds_alternative<Periodic>(condition) ||
         (neumann != nullptr && neumann->inflow.is_constant() && neumann->inflow.constant() == 0);
}

MULTIRUNG_LOOP Sums count_differences(const double* a, const double* b, Index begin, Index end) {
  Sums count{};
  for (Index i = begin; i < end; ++i) count[0] += a[i] != b[i] ? 1 : 0;
  return count;
}

bool conduct_alike(const Medium& medium, const SideList& others) {
  const auto conducts = [](const Side& side) { return side.conductance != nullptr; };
  const auto has_twin = [&](const Side& side) {
    const Triple layer = medium.layer_of(side);
    const Index size = layer[0] * layer[1] * layer[2];
    return !conducts(side) || std::ranges::any_of(others, [&](const Side& other) {
      return other.axis == side.axis && other.end == side.end && conducts(other) &&
             over_range<count_differences>(medium.team(), size, 1, side.conductance, other.conductance)[0] == 0;
    });
  };
  const SideList& own = medium.sides;
  return std::ranges::count_if(own, conducts) == std::ranges::count_if(others, conducts) &&
         std::ranges::all_of(own, has_twin);
}

}  // namespace

AxisFlags periodic_axes(const Frame& frame, const Problem& problem) {
  frame.require_one_or_each("sides", problem.sides.size());
  AxisFlags wraps{};
  std::array<double, 3> kinds{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.has_axis(axis)) continue;
    const Sides sides = sides_of(frame, problem, axis);
    const bool periodic = std::holds_alternative<Periodic>(sides.low);
    if (periodic != std::holds_alternative<Periodic>(sides.high)) {
      throw std::invalid_argument(frame.entry_name("sides", problem.sides.size(), axis) +
                                  " is Periodic at one end only; make both ends Periodic, or neither");
    }
    wraps[axis] = periodic && frame.partition().whole()[axis] > 1;
    kinds[axis] = static_cast<double>(sides.low.index() * std::variant_size_v<Condition> + sides.high.index());
  }
  frame.partition().ranks().require_same("the kinds of their sides; give each those of the whole grid", kinds);
  return wraps;
}

GivenFaces given_faces(const Frame& frame, const Problem& problem, int axis) {
  const Triple& n = frame.extents();
  const Field& field = frame.entry(problem.faces, axis);
  const std::string name = frame.entry_name("faces", problem.faces.size(), axis);
  const Sides sides = sides_of(frame, problem, axis);
  Index inner = n[axis] + 1;
  for (const int end : {0, 1}) inner -= frame.partition().is_outer({axis, end}) ? 1 : 0;
  const bool inner_only = std::holds_alternative<Neumann>(sides.low) && std::holds_alternative<Neumann>(sides.high) &&
                          field.shape() == frame.to_array_order(with(n, axis, inner));
  const Triple box = with(n, axis, inner_only ? inner : n[axis] + 1);
  Frame::require_shape(field, name, frame.to_array_order(box));
  return {field, name, inner_only, box};
}

OwnedSides read_sides(const Medium& medium, const Problem& problem) {
  OwnedSides sides;
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium.frame.has_axis(axis)) continue;
    const Sides both = sides_of(medium.frame, problem, axis);
    for (const int end : {0, 1}) {
      const Condition& condition = end == 0 ? both.low : both.high;
      const bool acts = medium.partition.is_outer({axis, end}) && !does_nothing(condition);
      if (medium.team().ranks().any(acts)) SideReader(medium, problem, axis, end).read(condition, sides);
    }
  }
  return sides;
}

bool replace_side_values(Medium& medium, const Problem& problem) {
  if (periodic_axes(medium.frame, problem) != medium.partition.wraps()) return false;
  OwnedSides sides = read_sides(medium, problem);
  if (!conduct_alike(medium, sides.list)) return false;
  medium.set_sides(std::move(sides));
  return true;
}

}  // namespace multirung
