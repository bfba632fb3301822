// A labelled image and a table of materials become the fields of a problem.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/case.hpp"

namespace multirung::io {

/// What a material leaves out comes from the problem's own fields.
struct Material {
  std::string name;
  /// Its labels, as closed intervals.
  std::vector<std::pair<double, double>> ranges{};
  std::vector<Colour> colours{};
  bool is_void = false;
  /// Makes its cells fixed.
  std::optional<Schedule> value{};
  /// One entry for all axes, or one for each.
  std::vector<double> k{};
  std::optional<double> c{};
  std::optional<Schedule> f{};
  std::optional<double> rho{};
  std::optional<double> initial{};
};

/// Writes `base`, or in the cells of a material the entry that the table has for it.
template <class T>
void paint_over(const Field& base, const Shape& shape, const std::uint8_t* material_of_cell,
                const std::vector<std::optional<double>>& table, T* to) {
  for_each_cell(base, shape, [&table, to, material_of_cell](Index cell, auto inherited) {
    to[cell] = static_cast<T>(table[material_of_cell[cell]].value_or(static_cast<double>(inherited)));
  });
}

/// Writes the materials over the fields of `target`. Refuses a label that belongs to no material, or to two.
void apply_materials(const Array& labels, const std::vector<Material>& materials, Case& target);

}  // namespace multirung::io
