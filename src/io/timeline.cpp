#include "io/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "io/materials.hpp"
#include "io/refuse.hpp"

namespace multirung::io {

Schedule::Schedule(std::vector<double> times, std::vector<Field> values)
    : times_(std::move(times)), values_(std::move(values)) {
  if (times_.size() != values_.size()) refuse("there are {} times and {} values", times_.size(), values_.size());
  const auto is_finite = [](double time) { return std::isfinite(time); };
  if (!std::ranges::all_of(times_, is_finite) || !std::ranges::is_sorted(times_)) {
    refuse("the times must be finite, and none before the one ahead of it");
  }
  for (const Field& field : values_) {
    if (field.is_constant() || field.shape() == shape_) continue;
    if (blend_) refuse("the values have the shapes {} and {}", to_string(shape_), to_string(field.shape()));
    shape_ = field.shape();
    blend_.emplace(shape_.count());
  }
}

Field Schedule::at(double time) const {
  if (!varies()) return values_[0];
  const auto next = std::ranges::lower_bound(times_, time) - times_.begin();
  const auto after = std::min(next, std::ssize(times_) - 1);
  const auto before = std::max<Index>(next - 1, 0);
  const double share = before == after ? 0 : std::min((time - times_[before]) / (times_[after] - times_[before]), 1.0);
  if (!blend_) return std::lerp(values_[before].constant(), values_[after].constant(), share);
  double* to = blend_->data();
  for_each_cell(values_[before], shape_,
                [=](Index cell, auto own) { to[cell] = (1 - share) * static_cast<double>(own); });
  for_each_cell(values_[after], shape_, [=](Index cell, auto own) { to[cell] += share * static_cast<double>(own); });
  return {to, shape_};
}

Condition TimedCondition::at(double time) const {
  if (std::holds_alternative<Dirichlet>(kind)) return Dirichlet{value.at(time)};
  if (std::holds_alternative<Neumann>(kind)) return Neumann{value.at(time)};
  if (std::holds_alternative<Robin>(kind)) return Robin{h.at(time), value.at(time)};
  return kind;
}

bool TimedField::varies() const {
  return base.varies() || std::ranges::any_of(of_material, [](const auto& own) { return own && own->varies(); });
}

Field Timeline::paint(const TimedField& field, double time, const Shape& shape,
                      std::optional<Buffer<double>>& room) const {
  if (!materials) return field.base.at(time);
  std::vector<std::optional<double>> table;
  table.reserve(field.of_material.size());
  for (const std::optional<Schedule>& own : field.of_material)
    table.push_back(own ? std::optional(own->at(time).constant()) : std::nullopt);
  double* painted = room ? room->data() : room.emplace(shape.count()).data();
  paint_over(field.base.at(time), shape, materials->data(), table, painted);
  return {painted, shape};
}

Forcing Timeline::at(double time, const Shape& shape, const Sources& steady) {
  const auto varies = [](const std::array<TimedCondition, 2>& ends) {
    return std::ranges::any_of(ends, [](const auto& end) { return end.value.varies() || end.h.varies(); });
  };
  return {f.varies() ? paint(f, time, shape, rooms_[0]) : steady.f,
          value.varies() ? paint(value, time, shape, rooms_[1]) : steady.value,
          std::ranges::any_of(sides, varies) ? sides_at(time) : std::vector<Sides>{}};
}

std::vector<Sides> Timeline::sides_at(double time) const {
  std::vector<Sides> result;
  result.reserve(sides.size());
  for (const auto& [low, high] : sides) result.emplace_back(low.at(time), high.at(time));
  return result;
}

void Timeline::for_each_schedule(const std::function<void(const Schedule&)>& visit) const {
  const auto consider = [&](const Schedule& schedule) {
    if (schedule.varies()) visit(schedule);
  };
  for (const TimedField* field : {&f, &value}) {
    consider(field->base);
    for (const std::optional<Schedule>& own : field->of_material) consider(own.value_or(Schedule()));
  }
  for (const auto& ends : sides) {
    for (const TimedCondition& end : ends) {
      consider(end.value);
      consider(end.h);
    }
  }
}

std::vector<double> Timeline::knots() const {
  std::vector<double> times;
  for_each_schedule([&](const Schedule& own) { times.insert(times.end(), own.times().begin(), own.times().end()); });
  std::ranges::sort(times);
  return times;
}

}  // namespace multirung::io
