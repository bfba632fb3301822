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
  std::optional<double> value{};
  /// One entry for all axes, or one for each.
  std::vector<double> k{};
  std::optional<double> c{};
  std::optional<double> f{};
};

/// Writes the materials over the fields of `target`. Refuses a label that belongs to no material, or to two.
void apply_materials(const Array& labels, const std::vector<Material>& materials, Case& target);

}  // namespace multirung::io
