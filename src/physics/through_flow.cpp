// Steady flow between two opposite sides of a sample, held at 1 and 0.
//
// The total flux equals the energy, sum of g (u_i - u_j)^2, which the exact potential minimises. So the energy of an
// approximate potential is right to the square of its error, and a few iterations are enough.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <stdexcept>

#include "backend/atomics.hpp"
#include "backend/loops.hpp"
#include "grid/shared_clusters.hpp"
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

/// Whether a cluster touches the inlet, and the outlet.
struct Touches : SmallArray<bool, 2> {
  void operator+=(const Touches& part) { *this = {items[0] || part[0], items[1] || part[1]}; }
};

/// The cells are those of the first layer across the side's axis.
MULTIRUNG_LOOP void mark_contacts(const MediumView& medium, const Side& side, const RunsView& runs, Touches* touches,
                                  const Segment& cells) {
  for (Index x = 0; x < cells.count; ++x) {
    const Triple cell = with(cells.cell(x), side.axis, side.layer);
    if (side.conductance[side.at(cell)] == 0 || medium.kind(cell) != free_cell) continue;
    poke(touches[runs.all[runs.find(cell)].cluster][side.end], true);
  }
}

/// Returns how many cells stay, and how many go.
MULTIRUNG_LOOP Sums void_dead_runs(const MediumView& medium, const RunsView runs, const Touches* touches, Index begin,
                                   Index end) {
  SmallArray<Index, 2> cells{};
  runs.for_each(begin, end, [&](Index run, const Triple& first) {
    const Index length = runs.all[run].end - first[2];
    const Touches& own = touches[runs.all[run].cluster];
    const bool is_dead = !own[0] || !own[1];
    (is_dead ? cells[1] : cells[0]) += length;
    if (is_dead) fill_values<std::uint8_t>(medium.kinds + medium.box.at(first), length, void_cell);
  });
  return {static_cast<double>(cells[0]), static_cast<double>(cells[1])};
}

MULTIRUNG_LOOP void fill_inlet_runs(const RunsView runs, const Touches* touches, Iterate u, double held, Index begin,
                                    Index end) {
  runs.for_each(begin, end, [&](Index run, const Triple& first) {
    const Touches& own = touches[runs.all[run].cluster];
    if (own[0] && !own[1]) fill_values(u.from(first), runs.all[run].end - first[2], held);
  });
}

/// Clusters that do not touch both ends carry no flux, and are taken out of the medium.
class Percolation {
 public:
  Percolation(Medium& medium, Setup& setup) {
    const auto timer = setup.time(0, "percolation");
    const Team& team = medium.team();
    runs_ = find_clusters(medium);
    touches_ = team.allocate_once<Touches>(runs_.size());
    for (const Side& side : medium.sides) {
      if (side.conductance == nullptr) continue;
      over_cells<mark_contacts>(team, medium.layer_of(side), medium, side, runs_.view(), touches_.data());
    }
    SharedClusters(medium, runs_).add_up(touches_.data());
    const Sums cells =
        over_range<void_dead_runs>(team, runs_.size(), cells_per_run, medium, runs_.view(), touches_.data());
    through_cells_ = static_cast<Index>(cells[0]);
    if (cells[1] > 0) medium.notice_new_void();
  }

  [[nodiscard]] Index through_cells() const { return through_cells_; }

  void fill_dead_ends(const Team& team, const CellValues& u) const {
    over_range<fill_inlet_runs>(team, runs_.size(), cells_per_run, runs_.view(), touches_.data(), u.iterate,
                                held_at[0]);
  }

 private:
  Runs runs_;
  Buffer<Touches> touches_;
  Index through_cells_ = 0;
};

/// The cells are those of the first layer across the side's axis.
MULTIRUNG_LOOP Sums add_inflows(const MediumView& medium, const Side& side, double held, Iterate u,
                                const Segment& cells) {
  Sums sum{};
  for (Index x = 0; x < cells.count; ++x) {
    const Triple cell = with(cells.cell(x), side.axis, side.layer);
    if (medium.kind(cell) == free_cell) sum[0] += side.conductance[side.at(cell)] * (held - u[cell]);
  }
  return sum;
}

/// What enters through a side of a sample that percolates, in the units of the equation.
double inflow(const Medium& medium, int end, const CellValues& u) {
  const Side& side = medium.sides[end];
  return over_cells<add_inflows>(medium.team(), medium.layer_of(side), medium, side, held_at[end], u.iterate)[0];
}

/// The mean of what flows through each cell's two faces across an axis, but for those on the sides.
MULTIRUNG_LOOP void centre_flows(const MediumView& medium, int axis, const Surroundings::View& u, double* flux,
                                 const Triple& strides, const Segment& cells) {
  for (Index x = 0, at = medium.box.at(cells.first); x < cells.count; ++x, ++at) {
    const Triple cell = cells.cell(x);
    const double in = medium.conductance(axis, at) * (u.beside(cell, axis, -1) - u.own[cell]);
    const double out = medium.conductance(axis, at + medium.box.stride[axis]) * (u.own[cell] - u.beside(cell, axis, 1));
    flux[offset(cell, strides)] = (0 + in + out) * medium.spacing[axis] / 2;
  }
}

std::vector<double> flux_along(const Medium& medium, int axis, const CellValues& u) {
  std::vector<double> flux = zeros(u.values.size());
  const Triple strides = medium.frame.c_order_strides();
  over_cells<centre_flows>(medium.team(), medium.n, medium, axis, Surroundings(u.iterate, medium.partition).view(),
                           flux.data(), strides);
  for (const int end : {0, 1}) {
    const Side& side = medium.sides[end];
    if (side.axis != axis || side.conductance == nullptr) continue;
    medium.for_each_beside(side, [&](const Triple& cell, Index at) {
      const double g = side.conductance[at];
      flux[offset(cell, strides)] += (end == 0 ? g : -g) * (held_at[end] - u[cell]) * medium.spacing[axis] / 2;
    });
  }
  return flux;
}

/// Returns the total flux, in the units of the equation.
double solve_flow(Specimen& specimen, GridSolver& solver, const CellValues& u, Transport& result) {
  const Medium& medium = solver.medium();
  const Shape& shape = medium.frame.shape();
  std::vector<double> straight(shape[result.axis]);
  const Index start = medium.frame.place_of({})[result.axis];
  const auto length = static_cast<double>(medium.frame.whole()[result.axis]);
  for (Index i = 0; i < std::ssize(straight); ++i) {
    straight[i] = 1 - (static_cast<double>(start + i) + 0.5) / length;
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

/// On the host.
void add_fields(const Medium& medium, const CellValues& u, Transport& result) {
  result.flux.resize(medium.frame.shape().rank());
  for (int along = 0; along < 3; ++along) {
    if (medium.frame.has_axis(along)) result.flux[medium.frame.array_axis(along)] = flux_along(medium, along, u);
  }
  result.through = medium.free_mask();
  result.potential.resize(u.values.size());
  copy_out(u.iterate, medium.frame, medium.team(), result.potential);
}

Transport through_flow(Specimen&& specimen, const TransportOptions& options) {
  Transport result;
  result.axis = flow_axis(specimen.sample.shape, options);
  const int axis = specimen.medium.sides[0].axis;
  const auto cells = static_cast<double>(specimen.medium.partition.whole_cells());
  specimen.setup.team.ranks().require_same("whether they want the fields", std::array{options.fields ? 1.0 : 0.0});
  const double mean_k = specimen.medium.mean_k[axis] * specimen.sample.fraction;
  std::optional<Percolation> percolation(std::in_place, specimen.medium, specimen.setup);
  result.through_fraction = static_cast<double>(percolation->through_cells()) / cells;
  result.percolates = percolation->through_cells() > 0;
  if (!options.fields) percolation.reset();

  GridSolver solver(std::move(specimen.medium), specimen.scheme, specimen.setup, SealedRegions(specimen.setup.team));
  const Medium& medium = solver.medium();
  CellValues u(medium.n, medium.team());
  if (result.percolates) {
    const double length = static_cast<double>(medium.partition.whole()[axis]) * medium.spacing[axis];
    result.d_eff = solve_flow(specimen, solver, u, result) * length * length / cells;
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  result.tau = result.percolates ? mean_k / result.d_eff : infinity;
  result.formation_factor = result.percolates ? 1 / result.d_eff : infinity;
  if (percolation) {
    percolation->fill_dead_ends(medium.team(), u);
    add_fields(medium.on_host(), move_to_host(std::move(u), medium.frame, medium.team()), result);
  }
  static_cast<Sample&>(result) = specimen.finish();
  return result;
}

}  // namespace

Transport tortuosity(const Field& image, std::span<const Phase> phases, const TransportOptions& options) {
  return Ranks(options.block.communicator).together([&] {
    return through_flow(Specimen(image, phases, options, through_sides), options);
  });
}

Transport effective_conductivity(const std::vector<Field>& k, const TransportOptions& options) {
  return Ranks(options.block.communicator).together([&] {
    return through_flow(Specimen(k, options, through_sides), options);
  });
}

Lateral parse_lateral(std::string_view name) {
  if (name == "insulated") return Lateral::insulated;
  if (name == "periodic") return Lateral::periodic;
  throw std::invalid_argument("sides is '" + std::string(name) + R"('; use "insulated" or "periodic")");
}

}  // namespace multirung
