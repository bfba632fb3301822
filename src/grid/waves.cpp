#include "grid/waves.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backend/held.hpp"
#include "backend/loops.hpp"
#include "grid/medium.hpp"

namespace multirung {
namespace {

/// Under 8 cells in a wavelength, a wave is several percent too short, and c can cancel the diagonal of A.
constexpr double longest_step = 0.8;

MULTIRUNG_KERNEL bool is_uniform(const MediumView& medium) {
  return medium.conductivity == MediumView::Conductivity::constant;
}

/// One over the square of the longest spacing, times k if that is uniform.
double least_weight(const MediumView& medium) {
  double least = infinite<double>;
  for (int axis = 0; axis < 3; ++axis) {
    const double g = medium.per_area[axis] * (is_uniform(medium) ? medium.constant_k[axis] : 1);
    if (g > 0) least = std::min(least, g);
  }
  return least;
}

/// Of the waves in a cell: -c h^2 / k, with the longest spacing and the cell's best face. It is 0 if all are closed.
MULTIRUNG_KERNEL double squared_step(const MediumView& medium, double weight, const Triple& cell) {
  const double c = *medium.masses(cell);
  if (c >= 0 || medium.kind(cell) != free_cell) return 0;
  if (is_uniform(medium)) return -c / weight;
  double most = 0;
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const double g = medium.conductance(axis, medium.box.at(cell) + face % 2 * medium.box.stride[axis]);
    if (g > 0) most = larger(most, g * (weight / medium.per_area[axis]));
  }
  return most > 0 ? -c / most : 0;
}

MULTIRUNG_LOOP Largest largest_squared_step(const MediumView& medium, double weight, const Segment& cells) {
  Largest most{};
  for (Index x = 0; x < cells.count; ++x) most += {squared_step(medium, weight, cells.cell(x))};
  return most;
}

std::string under_resolved(const Waves& waves) {
  return "the problem is under-resolved: its shortest wavelength, 2 pi sqrt(-k / c), spans " +
         format_number(waves.cells_in_a_wavelength(), 2) + " cells";
}

}  // namespace

double Waves::cells_in_a_wavelength() const { return 2 * std::numbers::pi / step; }

Waves measure_waves(const Medium& medium, const Field& c, double lowest_c) {
  double longest_spacing = 0;
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium.extends[axis]) continue;
    longest_spacing = std::max(longest_spacing, medium.spacing[axis]);
    length = std::max(length, medium.spacing[axis] * static_cast<double>(medium.partition.whole()[axis]));
  }
  const double weight = least_weight(medium);
  const double step =
      std::sqrt(is_uniform(medium) ? -lowest_c / weight
                                   : over_cells<largest_squared_step>(medium.team(), medium.n, medium, weight)[0]);
  const Waves waves{step, step > 0 ? step * length / longest_spacing : 0};
  if (step <= longest_step) return waves;
  const Medium& host = medium.on_host();
  const auto is_bad = [&](const Triple& cell) { return std::sqrt(squared_step(host, weight, cell)) > longest_step; };
  medium.frame.refuse_first(medium.n, is_bad, "c", medium.frame.view(Held::on_host(c, medium.team()), "c"),
                            under_resolved(waves) +
                                ", and the limit is 8; check the sign of c and the spacing, or refine the grid " +
                                format_number(std::ceil(step / longest_step)) + " times or more");
  return {};  // No cell is free.
}

std::string resolution_warning(const Waves& waves) {
  const double lag = waves.span * waves.dispersion() / 2;
  if (lag < 0.5) return "";
  return under_resolved(waves) + ", so that its phase is off by up to " + format_number(lag, 2) +
         " radians across the grid; refine the grid";
}

}  // namespace multirung
