#include "grid/waves.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "grid/medium.hpp"

namespace multirung {
namespace {

/// Under 8 cells in a wavelength, a wave is several percent too short, and c can cancel the diagonal of A.
constexpr double longest_step = 0.8;

/// Of the waves in each cell: -c h^2 / k, with the longest spacing and the cell's best face. It is 0 if all are closed.
class SquaredSteps {
 public:
  explicit SquaredSteps(const Medium& medium) : medium_(medium) {
    for (int axis = 0; axis < 3; ++axis) {
      const double g = medium.per_area[axis] * (is_uniform() ? medium.constant_k[axis] : 1);
      if (g > 0) least_ = std::min(least_, g);
    }
  }

  [[nodiscard]] double at(const Triple& cell) const {
    const double c = medium_.mass_row(cell[0], cell[1])[cell[2]];
    if (c >= 0 || medium_.kind(cell) != free_cell) return 0;
    if (is_uniform()) return -c / least_;
    double most = 0;
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const double g = medium_.conductance(axis, medium_.box.at(cell) + face % 2 * medium_.box.stride[axis]);
      if (g > 0) most = std::max(most, g * (least_ / medium_.per_area[axis]));
    }
    return most > 0 ? -c / most : 0;
  }

  [[nodiscard]] double largest(double lowest_c, const Team& team) const {
    if (is_uniform()) return -lowest_c / least_;
    std::vector<double> of_plane(medium_.n[0]);
    team.share(medium_.n[0], medium_.n[1] * medium_.n[2], [&](Index begin, Index end) {
      for (Index k = begin; k < end; ++k) {
        double most = 0;
        for_each_cell(with(medium_.n, 0, 1), [&](const Triple& cell) { most = std::max(most, at(with(cell, 0, k))); });
        of_plane[k] = most;
      }
    });
    return *std::max_element(of_plane.begin(), of_plane.end());
  }

 private:
  [[nodiscard]] bool is_uniform() const { return medium_.conductivity == Medium::Conductivity::constant; }

  const Medium& medium_;
  double least_ = std::numeric_limits<double>::infinity();
};

std::string under_resolved(const Waves& waves) {
  return "the problem is under-resolved: its shortest wavelength, 2 pi sqrt(-k / c), spans " +
         format_number(waves.cells_in_a_wavelength(), 2) + " cells";
}

}  // namespace

double Waves::cells_in_a_wavelength() const { return 2 * std::numbers::pi / step; }

Waves measure_waves(const Medium& medium, const FieldRows& c, double lowest_c, const Team& team) {
  double longest_spacing = 0;
  double length = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (medium.n[axis] == 1) continue;
    longest_spacing = std::max(longest_spacing, medium.spacing[axis]);
    length = std::max(length, medium.spacing[axis] * static_cast<double>(medium.n[axis]));
  }
  const SquaredSteps steps(medium);
  const double step = std::sqrt(steps.largest(lowest_c, team));
  const Waves waves{step, step > 0 ? step * length / longest_spacing : 0};
  if (step <= longest_step) return waves;
  const auto is_bad = [&](const Triple& cell) { return std::sqrt(steps.at(cell)) > longest_step; };
  medium.frame.refuse_first(medium.n, is_bad, "c", c,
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
