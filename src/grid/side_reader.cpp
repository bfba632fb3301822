#include "grid/side_reader.hpp"

#include <algorithm>
#include <stdexcept>

namespace multirung {
namespace {

Sides sides_of(const Frame& frame, const Problem& problem, int axis) {
  return problem.sides.empty() ? Sides{} : frame.entry(problem.sides, axis);
}

class SideReader {
 public:
  SideReader(const Medium& medium, const Problem& problem, int axis, int end)
      : medium_(medium),
        problem_(problem),
        layer_(with(medium.n, axis, 1)),
        h_(medium.spacing[axis]),
        side_{axis, end, end * (medium.n[axis] - 1), with({layer_[1] * layer_[2], layer_[2], 1}, axis, 0)} {}

  Side read(const Condition& condition) && {
    if (const auto* dirichlet = std::get_if<Dirichlet>(&condition)) {
      side_.is_dirichlet = true;
      conduct(view(dirichlet->value, "Dirichlet value", Sign::any), {});
    } else if (const auto* robin = std::get_if<Robin>(&condition)) {
      side_.is_robin = true;
      const FieldRows ambient = view(robin->ambient, "Robin ambient", Sign::any);
      conduct(ambient, view(robin->h, "Robin h", Sign::not_negative));
    } else {
      const FieldRows inflow = view(std::get<Neumann>(condition).inflow, "Neumann inflow", Sign::any);
      side_.drive.resize(cells());
      medium_.for_each_beside(side_, [&](const Triple& cell, Index at) { side_.drive[at] = inflow.at(cell) / h_; });
    }
    for (auto* values : {&side_.conductance, &side_.drive}) {
      if (std::all_of(values->begin(), values->end(), [](double value) { return value == 0; })) *values = {};
    }
    return std::move(side_);
  }

 private:
  /// Half a cell of the medium, in series with Robin's film, joins each cell to the `outside` value.
  void conduct(const FieldRows& outside, const FieldRows& transfer) {
    const int axis = side_.axis;
    const Index outer_face = side_.end * medium_.n[axis];
    const bool per_face = medium_.conductivity == Medium::Conductivity::per_face;
    const GivenFaces faces = per_face ? view_faces(medium_.frame, problem_, axis) : GivenFaces{};
    if (per_face) check(faces.values, faces.name, outer_face, Sign::not_negative);
    const auto k_at = [&](const Triple& cell) {
      if (per_face) return faces.values.at(with(cell, axis, outer_face));
      return medium_.k_of[axis] != nullptr ? medium_.k_of[axis][medium_.box.at(cell)] : medium_.constant_k[axis];
    };
    for (auto* values : {&side_.conductance, &side_.drive, &side_.conductance_slope, &side_.drive_slope}) {
      values->resize(cells());
    }
    medium_.for_each_beside(side_, [&](const Triple& cell, Index at) {
      const double half_cell = 2 * k_at(cell) / (h_ * h_);
      const double film = transfer.at(cell) / h_;
      const double share = side_.is_dirichlet ? 1 : film > 0 ? film / (half_cell + film) : 0;
      const double value = outside.at(cell);
      side_.drive[at] = (side_.conductance[at] = half_cell * share) * value;
      side_.drive_slope[at] = (side_.conductance_slope[at] = 2 * share * share / (h_ * h_)) * value;
    });
  }

  [[nodiscard]] FieldRows view(const Field& field, const std::string& what, Sign sign) const {
    const std::string name = "sides: the " + what + " at the " + (side_.end == 0 ? "low" : "high") + " end of axis " +
                             std::to_string(medium_.frame.array_axis(side_.axis));
    const FieldRows values = medium_.frame.view_side(field, name, side_.axis);
    check(values, name, side_.layer, sign);
    return values;
  }

  /// Refuses a bad value at `place` along the side's axis, where the side's cell is free.
  void check(const FieldRows& values, const std::string& name, Index place, Sign sign) const {
    const int axis = side_.axis;
    if (values.is_constant() && is_allowed(values.at({}), sign)) return;
    const auto is_bad = [&](const Triple& cell) {
      return cell[axis] == place && medium_.kind(with(cell, axis, side_.layer)) == free_cell &&
             !is_allowed(values.at(cell), sign);
    };
    bool any_bad = false;
    medium_.for_each_beside(side_, [&](const Triple& cell, Index) { any_bad |= is_bad(with(cell, axis, place)); });
    if (any_bad) medium_.frame.refuse_first(with(medium_.n, axis, place + 1), is_bad, name, values, remedy_for(sign));
  }

  [[nodiscard]] Index cells() const { return layer_[0] * layer_[1] * layer_[2]; }

  const Medium& medium_;
  const Problem& problem_;
  Triple layer_;
  double h_;
  Side side_;
};

bool does_nothing(const Condition& condition) {
  const auto* neumann = std::get_if<Neumann>(&condition);
  return std::holds_alternative<Periodic>(condition) ||
         (neumann != nullptr && neumann->inflow.is_constant() && neumann->inflow.constant() == 0);
}

/// Whether each of `some` conducts as its counterpart among `others` does.
bool conduct_alike(const std::vector<Side>& some, const std::vector<Side>& others) {
  return std::all_of(some.begin(), some.end(), [&](const Side& side) {
    return side.conductance.empty() || std::any_of(others.begin(), others.end(), [&](const Side& other) {
             return other.axis == side.axis && other.end == side.end && other.conductance == side.conductance;
           });
  });
}

}  // namespace

AxisFlags periodic_axes(const Frame& frame, const Problem& problem) {
  frame.require_one_or_each("sides", problem.sides.size());
  AxisFlags wraps{};
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.has_axis(axis)) continue;
    const Sides sides = sides_of(frame, problem, axis);
    const bool periodic = std::holds_alternative<Periodic>(sides.low);
    if (periodic != std::holds_alternative<Periodic>(sides.high)) {
      throw std::invalid_argument(frame.entry_name("sides", problem.sides.size(), axis) +
                                  " is Periodic at one end only; make both ends Periodic, or neither");
    }
    wraps[axis] = periodic && frame.extents()[axis] > 1;
  }
  return wraps;
}

GivenFaces view_faces(const Frame& frame, const Problem& problem, int axis) {
  const Triple& n = frame.extents();
  const Field& field = frame.entry(problem.faces, axis);
  const std::string name = frame.entry_name("faces", problem.faces.size(), axis);
  const Sides sides = sides_of(frame, problem, axis);
  const bool inner_only = std::holds_alternative<Neumann>(sides.low) && std::holds_alternative<Neumann>(sides.high) &&
                          field.shape() == frame.to_array_order(with(n, axis, n[axis] - 1));
  const Shape shape = frame.to_array_order(with(n, axis, n[axis] + (inner_only ? -1 : 1)));
  return {frame.view(field, name, shape), name, inner_only};
}

std::vector<Side> read_sides(const Medium& medium, const Problem& problem) {
  std::vector<Side> sides;
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium.frame.has_axis(axis)) continue;
    const Sides both = sides_of(medium.frame, problem, axis);
    for (const int end : {0, 1}) {
      const Condition& condition = end == 0 ? both.low : both.high;
      if (!does_nothing(condition)) sides.push_back(SideReader(medium, problem, axis, end).read(condition));
    }
  }
  return sides;
}

bool replace_side_values(Medium& medium, const Problem& problem) {
  if (periodic_axes(medium.frame, problem) != medium.periodic) return false;
  std::vector<Side> sides = read_sides(medium, problem);
  if (!conduct_alike(sides, medium.sides) || !conduct_alike(medium.sides, sides)) return false;
  medium.sides = std::move(sides);
  return true;
}

}  // namespace multirung
