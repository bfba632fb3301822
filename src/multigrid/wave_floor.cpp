#include "multigrid/wave_floor.hpp"

#include <algorithm>
#include <cmath>
#include <multirung/report.hpp>
#include <numbers>

namespace multirung {

WaveFloor::WaveFloor(const Medium& medium, const Waves& waves, Index free_cells, bool is_eager)
    : medium_(medium),
      whole_(medium.partition.whole()),
      waves_(waves),
      free_cells_(free_cells),
      is_eager_(is_eager),
      memory_(medium.team().ranks().least(memory_limit())) {}

double WaveFloor::coarseness(const Triple& extents) const {
  double fine = 0;
  double coarse = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (whole_[axis] == 1) continue;
    fine = std::max(fine, medium_.spacing[axis]);
    const double cells = static_cast<double>(whole_[axis]) / static_cast<double>(extents[axis]);
    coarse = std::max(coarse, medium_.spacing[axis] * cells);
  }
  return coarse / fine;
}

std::pair<double, double> WaveFloor::cost(Index unknowns) const {
  // The extents of a box of the grid's proportions that holds so many, shortest first.
  Triple n = whole_;
  std::ranges::sort(n);
  const auto size = static_cast<double>(unknowns);
  const auto [thin, middle, longest] =
      std::array{static_cast<double>(n[0]), static_cast<double>(n[1]), static_cast<double>(n[2])};
  const double thickness = std::max(1.0, thin * std::cbrt(size / (thin * middle * longest)));
  const double width = std::max(1.0, std::sqrt(size / thickness * middle / longest));
  return {(thickness > 2 ? 3 : 8) * size * width * thickness * thickness, size * (600 + 80 * thickness)};
}

bool WaveFloor::ends_at(Index unknowns, double coarseness, bool is_graph) {
  const auto [work, bytes] = cost(unknowns);
  const auto cells = static_cast<double>(free_cells_);
  if (unknowns <= 64 || work <= cells / 2) return true;
  constexpr double most_work = 1e11;
  const bool is_affordable = work <= most_work && bytes <= memory_ / 2;
  if (is_affordable && is_eager_) return true;

  // Each mode that the level below would put on the wrong side of resonance costs an iteration or two. Their number
  // goes with the phase that it loses across the grid. An aggregate's stiffness is known only roughly.
  const Waves below{2 * coarseness * waves_.step, waves_.span};
  const double lag = below.span * std::max(below.dispersion(), is_graph ? 0.15 : 0) / 2;
  const bool is_dear = !is_affordable || work > 1e8 + 3000 * cells;
  if ((below.step <= 0.5 && lag <= 0.4) || (is_dear && below.step <= (is_affordable ? 1.0 : 1.3))) {
    has_passed_a_chance_ |= is_affordable;
    return false;
  }
  if (is_affordable) return true;
  throw TooLargeError("c makes the grid " + format_number(waves_.span / (2 * std::numbers::pi), 2) +
                      " wavelengths long, and the " + std::to_string(unknowns) +
                      " unknowns that it takes to hold such waves are too many to solve directly; crop the grid or " +
                      "bring c nearer to 0");
}

void WaveFloor::match_dispersion(const Network& network, double coarseness) const {
  // A wave of phase step s has its eigenvalue lowered by s^2 / 12 times the sum of its direction's fourth powers. In d
  // dimensions that sum has the mean 3 / (d + 2).
  const auto axes =
      static_cast<double>(std::ranges::count_if(whole_, [&](Index n) { return static_cast<double>(n) > coarseness; }));
  const double rate = 3 / (axes + 2) / 12 * (1 - 1 / (coarseness * coarseness));
  for (Node& node : std::span(network.nodes.data(), network.size())) {
    double strongest = 0;
    for (const Link& link : node.links()) strongest = std::max<double>(strongest, link.g);
    if (node.mass >= 0 || strongest == 0) continue;
    node.mass *= static_cast<float>(1 - rate * std::min(-node.mass / strongest, 2.0));
  }
}

}  // namespace multirung
