#include "grid/waves.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <vector>

#include "grid/medium.hpp"

namespace multirung {
namespace {

/// Under 8 cells in a wavelength, a wave is several percent too short, and c can cancel the diagonal of A.
constexpr double longest_step = 0.8;

/// The conductance that a cell's best face would have along the axis of the longest spacing. 0 if all are closed.
double stiffness(const Medium& medium, Index at, double least_per_area) {
  double most = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (medium.n[axis] == 1) continue;
    const double g = std::max(medium.conductance(axis, at), medium.conductance(axis, at + medium.box.stride[axis]));
    most = std::max(most, g * (least_per_area / medium.per_area[axis]));
  }
  return most;
}

/// The largest -c h^2 / k.
double squared_step(const Medium& medium, double lowest_c, const Team& team) {
  const bool is_constant = medium.conductivity == Medium::Conductivity::constant;
  double least = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < 3; ++axis) {
    const double g = medium.per_area[axis] * (is_constant ? medium.constant_k[axis] : 1);
    if (g > 0) least = std::min(least, g);
  }
  if (is_constant) return -lowest_c / least;
  std::vector<double> of_row(medium.n[0] * medium.n[1]);
  team.share(std::ssize(of_row), medium.n[2], [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const double* c = medium.mass_row(row / medium.n[1], row % medium.n[1]);
      const Index start = medium.box.at({row / medium.n[1], row % medium.n[1], 0});
      for (Index x = 0; x < medium.n[2]; ++x) {
        const double g = c[x] < 0 && medium.kinds[start + x] == free_cell ? stiffness(medium, start + x, least) : 0;
        if (g > 0) of_row[row] = std::max(of_row[row], -c[x] / g);
      }
    }
  });
  return *std::max_element(of_row.begin(), of_row.end());
}

std::string under_resolved(const Waves& waves) {
  return "the problem is under-resolved: its shortest wavelength, 2 pi sqrt(-k / c), spans " +
         format_number(waves.cells_in_a_wavelength(), 2) + " cells";
}

}  // namespace

double Waves::cells_in_a_wavelength() const { return 2 * std::numbers::pi / step; }

Waves measure_waves(const Medium& medium, double lowest_c, const Team& team) {
  double longest_spacing = 0;
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (medium.n[axis] == 1) continue;
    longest_spacing = std::max(longest_spacing, medium.spacing[axis]);
    length = std::max(length, medium.spacing[axis] * static_cast<double>(medium.n[axis]));
  }
  const double step = std::sqrt(squared_step(medium, lowest_c, team));
  const Waves waves{step, step > 0 ? step * length / longest_spacing : 0};
  if (step <= longest_step) return waves;
  throw std::invalid_argument(under_resolved(waves) + ", and the limit is 8; check the sign of c and the spacing, or " +
                              "refine the grid " + format_number(std::ceil(step / longest_step)) + " times or more");
}

std::string resolution_warning(const Waves& waves) {
  const double lag = waves.span * waves.dispersion() / 2;
  if (lag < 0.5) return "";
  return under_resolved(waves) + ", so that its phase is off by up to " + format_number(lag, 2) +
         " radians across the grid; refine the grid";
}

}  // namespace multirung
