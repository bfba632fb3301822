// Sources and side values that vary in time, as a problem file states them.
#pragma once

#include <array>
#include <functional>
#include <multirung/heat.hpp>
#include <optional>
#include <vector>

#include "io/array.hpp"

namespace multirung::io {

/// A field that runs straight from one knot to the next, and is level beyond the ends. A time that is given twice is a
/// jump, which comes just after that time.
class Schedule {
 public:
  Schedule(const Field& steady = {}) : times_{0}, values_{steady} {}
  /// Refuses times that fall, and arrays whose shapes differ.
  Schedule(std::vector<double> times, std::vector<Field> values);

  /// An array lasts until the next call on any copy of this schedule.
  [[nodiscard]] Field at(double time) const;

  [[nodiscard]] bool varies() const { return times_.size() > 1; }
  [[nodiscard]] const std::vector<double>& times() const { return times_; }
  [[nodiscard]] const std::vector<Field>& values() const { return values_; }

 private:
  std::vector<double> times_;
  std::vector<Field> values_;
  Shape shape_;
  std::optional<Buffer<double>> blend_;
};

struct TimedCondition {
  [[nodiscard]] Condition at(double time) const;

  /// Its own fields are ignored.
  Condition kind{};
  /// The value, inflow or ambient.
  Schedule value{};
  Schedule h{};
};

/// The file's own field, under those of the materials that have one.
struct TimedField {
  [[nodiscard]] bool varies() const;

  Schedule base;
  std::vector<std::optional<Schedule>> of_material;
};

class Timeline {
 public:
  /// `steady` gives the fields that do not vary. The arrays last until the next call.
  Forcing at(double time, const Shape& shape, const Sources& steady);
  [[nodiscard]] std::vector<Sides> sides_at(double time) const;

  /// The times of all knots, rising.
  [[nodiscard]] std::vector<double> knots() const;

  TimedField f;
  TimedField value;
  std::vector<std::array<TimedCondition, 2>> sides;
  /// The index of each cell's material.
  std::optional<Buffer<std::uint8_t>> materials;

 private:
  /// Visits those that vary.
  void for_each_schedule(const std::function<void(const Schedule&)>& visit) const;
  Field paint(const TimedField& field, double time, const Shape& shape, std::optional<Buffer<double>>& room) const;

  std::array<std::optional<Buffer<double>>, 2> rooms_;
};

}  // namespace multirung::io
