// Steady flow between two opposite sides of a sample, held at 1 and 0.
//
// The total flux equals the energy, sum of g (u_i - u_j)^2, which the exact potential minimises. So the energy of an
// approximate potential is right to the square of its error, and a few iterations are enough.
#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "grid/clusters.hpp"
#include "physics/faces.hpp"
#include "physics/specimen.hpp"

namespace multirung {
namespace {

constexpr std::array<double, 2> held_at{1, 0};

int flow_axis(const Shape& shape, const TransportOptions& options) {
  const int axis = options.axis < 0 ? options.axis + shape.rank() : options.axis;
  if (axis >= 0 && axis < shape.rank()) return axis;
  throw std::invalid_argument("axis is " + std::to_string(options.axis) + "; an array of shape " + to_string(shape) +
                              " has the axes 0 to " + std::to_string(shape.rank() - 1));
}

std::vector<Sides> through_sides(const Shape& shape, const TransportOptions& options) {
  std::vector<Sides> sides(shape.rank(), options.sides == Lateral::periodic ? Sides(Periodic{}) : Sides());
  sides[flow_axis(shape, options)] = {Dirichlet{held_at[0]}, Dirichlet{held_at[1]}};
  return sides;
}

/// Calls `visit(cell, g)` for each cell that a side conducts to.
template <class Visit>
void for_each_contact(const Medium& medium, const Side& side, const Visit& visit) {
  if (side.conductance.empty()) return;
  const Triple corner = with({}, side.axis, side.layer);
  for_each_cell(with(medium.n, side.axis, 1), [&](const Triple& place) {
    const Triple cell{corner[0] + place[0], corner[1] + place[1], corner[2] + place[2]};
    if (const double g = side.conductance[side.at(cell)]; g > 0 && medium.kind(cell) == free_cell) visit(cell, g);
  });
}

/// Clusters that do not touch both ends carry no flux, and are taken out of the medium.
class Percolation {
 public:
  Percolation(Medium& medium, Setup& setup) {
    const auto timer = setup.time(0, "percolation");
    const Runs runs = find_clusters(medium, setup.team);
    std::vector<std::array<bool, 2>> touches(runs.clusters);
    for (const int end : {0, 1}) {
      for_each_contact(medium, medium.sides[end], [&](const Triple& cell, double) {
        const auto row = runs.of_row(cell[0] * medium.n[1] + cell[1]);
        const auto ends_before = [&](const Run& run) { return run.end <= cell[2]; };
        touches[std::partition_point(row.begin(), row.end(), ends_before)->cluster][end] = true;
      });
    }
    for (Index row = 0; row < medium.n[0] * medium.n[1]; ++row) {
      for (const Run& run : runs.of_row(row)) {
        const auto [inlet, outlet] = touches[run.cluster];
        if (inlet && outlet) {
          through_cells_ += run.end - run.begin;
          continue;
        }
        medium.make_void({row / medium.n[1], row % medium.n[1], run.begin}, run.end - run.begin);
        if (inlet) inlet_only_.emplace_back(row * medium.n[2] + run.begin, run.end - run.begin);
      }
    }
  }

  [[nodiscard]] Index through_cells() const { return through_cells_; }

  void fill_dead_ends(const CellValues& u) const {
    for (const auto& [first, count] : inlet_only_) std::fill_n(&u.values[first], count, held_at[0]);
  }

 private:
  Index through_cells_ = 0;
  std::vector<std::pair<Index, Index>> inlet_only_;
};

/// What enters through a side, in the units of the equation.
double inflow(const Medium& medium, int end, const CellValues& u) {
  double sum = 0;
  for_each_contact(medium, medium.sides[end],
                   [&](const Triple& cell, double g) { sum += g * (held_at[end] - u[cell]); });
  return sum;
}

Index place_in_c_order(const Triple& cell, const Triple& strides) {
  return cell[0] * strides[0] + cell[1] * strides[1] + cell[2] * strides[2];
}

std::vector<std::uint8_t> free_cells(const Medium& medium) {
  std::vector<std::uint8_t> mask(medium.frame.shape().count());
  const Triple strides = medium.frame.c_order_strides();
  for_each_cell(medium.n, [&](const Triple& cell) { mask[place_in_c_order(cell, strides)] = medium.kind(cell); });
  return mask;
}

std::vector<double> flux_along(const Medium& medium, int axis, const CellValues& u) {
  std::vector<double> flux(u.values.size());
  const Triple strides = medium.frame.c_order_strides();
  const auto add_half = [&](const Triple& cell, double flow) {
    flux[place_in_c_order(cell, strides)] += flow * medium.spacing[axis] / 2;
  };
  for (Index k = 0; k < medium.n[0]; ++k) {
    for_each_face(medium, axis, k, [&](const Triple& before, const Triple& after, double g) {
      add_half(before, g * (u[before] - u[after]));
      add_half(after, g * (u[before] - u[after]));
    });
  }
  for (const int end : {0, 1}) {
    if (medium.sides[end].axis != axis) continue;
    for_each_contact(medium, medium.sides[end], [&](const Triple& cell, double g) {
      add_half(cell, (end == 0 ? g : -g) * (held_at[end] - u[cell]));
    });
  }
  return flux;
}

/// Returns the total flux, in the units of the equation.
double solve_flow(Specimen& specimen, GridSolver& solver, const CellValues& u, Transport& result) {
  const Medium& medium = solver.medium();
  const Shape& shape = medium.frame.shape();
  std::vector<double> straight(shape[result.axis]);
  for (std::size_t i = 0; i < straight.size(); ++i) {
    straight[i] = 1 - (static_cast<double>(i) + 0.5) / static_cast<double>(straight.size());
  }
  Shape strides = medium.frame.to_array_order({});
  strides[result.axis] = sizeof(double);

  double flux = 0;
  // The energy is also the inflow less u r, but there a good conductor at the inlet magnifies the rounding of u.
  const auto energy = [&](double drop_dot_r) { return flux = drop_dot_r - inflow(medium, 1, u); };
  specimen.minimise(solver, u.iterate, {.guess = Field(straight.data(), Type::float64, shape, strides)}, energy);
  result.flux_mismatch = std::abs(inflow(medium, 0, u) + inflow(medium, 1, u)) / flux;
  return flux;
}

Transport through_flow(Specimen&& specimen, const TransportOptions& options) {
  Transport result;
  result.axis = flow_axis(specimen.sample.shape, options);
  const int axis = specimen.medium.sides[0].axis;
  const auto cells = static_cast<double>(specimen.sample.shape.count());
  const double mean_k = specimen.medium.mean_k[axis] * specimen.sample.fraction;
  const Percolation percolation(specimen.medium, specimen.setup);
  result.through_fraction = static_cast<double>(percolation.through_cells()) / cells;
  result.percolates = percolation.through_cells() > 0;

  const SealedRegions none(specimen.setup.team);
  GridSolver solver(std::move(specimen.medium), specimen.scheme, specimen.setup, none);
  const Medium& medium = solver.medium();
  const CellValues u(medium.n);
  if (result.percolates) {
    const double length = static_cast<double>(medium.n[axis]) * medium.spacing[axis];
    result.d_eff = solve_flow(specimen, solver, u, result) * length * length / cells;
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  result.tau = result.percolates ? mean_k / result.d_eff : infinity;
  result.formation_factor = result.percolates ? 1 / result.d_eff : infinity;
  if (options.fields) {
    result.flux.resize(specimen.sample.shape.rank());
    for (int along = 0; along < 3; ++along) {
      if (medium.frame.has_axis(along)) result.flux[medium.frame.array_axis(along)] = flux_along(medium, along, u);
    }
    result.through = free_cells(medium);
    percolation.fill_dead_ends(u);
    result.potential.resize(u.values.size());
    solver.copy_out(u.iterate, result.potential);
  }
  static_cast<Sample&>(result) = specimen.finish();
  return result;
}

}  // namespace

Transport tortuosity(const Field& image, std::span<const Phase> phases, const TransportOptions& options) {
  return through_flow(Specimen(image, phases, options, through_sides), options);
}

Transport effective_conductivity(const std::vector<Field>& k, const TransportOptions& options) {
  return through_flow(Specimen(k, options, through_sides), options);
}

Lateral parse_lateral(std::string_view name) {
  if (name == "insulated") return Lateral::insulated;
  if (name == "periodic") return Lateral::periodic;
  throw std::invalid_argument("sides is '" + std::string(name) + R"('; use "insulated" or "periodic")");
}

}  // namespace multirung
