// Periodic homogenisation. For each axis a, the periodic w_a minimises the energy of x_a + w_a, and
//
//     K_ab = mean over cells of the sum over faces of g D(x_a + w_a) D(x_b + w_b),
//
// where D is the difference across a face. The error of K is the product of the errors of w_a and w_b.

#include "backend/loops.hpp"
#include "physics/specimen.hpp"

namespace multirung {
namespace {

/// Along an axis that does not percolate the energy falls to 0, and its relative error has no meaning. It counts as 0
/// below this share of the energy of x_a alone.
constexpr double negligible_energy = 1e-16;

std::vector<Sides> periodic_sides(const Shape&, const TransportOptions&) { return {Periodic{}}; }

struct Corrector {
  int axis;
  Iterate w;
};

struct Potential {
  /// D(x_a + w_a) across the face before a cell.
  [[nodiscard]] MULTIRUNG_KERNEL double difference(const MediumView& medium, int along, const Triple& cell) const {
    return w.own[cell] - w.beside(cell, along, -1) + (along == axis ? medium.spacing[along] : 0);
  }

  int axis;
  Surroundings::View w;
};

MULTIRUNG_LOOP Sums add_energies(const MediumView& medium, const Potential& a, const Potential& b,
                                 const Segment& cells) {
  double sum = 0;
  for (int along = 0; along < 3; ++along) {
    for (Index x = 0, at = medium.box.at(cells.first); x < cells.count; ++x, ++at) {
      const double g = medium.conductance(along, at);
      if (g > 0) sum += g * a.difference(medium, along, cells.cell(x)) * b.difference(medium, along, cells.cell(x));
    }
  }
  return {sum};
}

double energy_product(const Setup& setup, const Medium& medium, Corrector a, Corrector b) {
  setup.pause();
  const Surroundings round_a(a.w, medium.partition);
  const Surroundings round_b(b.w, medium.partition);
  return over_cells<add_energies>(medium.team(), medium.n, medium, Potential{a.axis, round_a.view()},
                                  Potential{b.axis, round_b.view()})[0];
}

/// f = -A x_a. Returns the energy of x_a.
MULTIRUNG_LOOP Sums drive_along(const MediumView& medium, int axis, Iterate f, const Segment& cells) {
  const double h = medium.spacing[axis];
  Sums energy{};
  for (Index x = 0, at = medium.box.at(cells.first); x < cells.count; ++x, ++at) {
    const double before = medium.conductance(axis, at);
    f[cells.cell(x)] = (medium.conductance(axis, at + medium.box.stride[axis]) - before) * h;
    energy[0] += before * h * h;
  }
  return energy;
}

/// Returns the least energy that is told from 0.
double solve_corrector(Specimen& specimen, GridSolver& solver, Corrector corrector) {
  const Medium& medium = solver.medium();
  const CellValues f(medium.n, medium.team());
  const double floor =
      negligible_energy * over_cells<drive_along>(medium.team(), medium.n, medium, corrector.axis, f.iterate)[0];
  const auto energy = [&](double) { return floor + energy_product(specimen.setup, medium, corrector, corrector); };
  specimen.minimise(solver, corrector.w, {.f = field_of(f, medium.frame)}, energy);
  return floor;
}

Tensor homogenise(Specimen&& specimen) {
  require_room(specimen.sample.shape, 3 * sizeof(double), specimen.setup.team);
  GridSolver solver(std::move(specimen.medium), specimen.scheme, specimen.setup);
  const Medium& medium = solver.medium();
  const auto cells = static_cast<double>(medium.partition.whole_cells());
  Tensor result;
  const auto entry = [&](int a, int b) -> double& {
    return result.d_eff[medium.frame.array_axis(a)][medium.frame.array_axis(b)];
  };
  std::vector<std::pair<int, CellValues>> conducting;
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium.frame.has_axis(axis)) continue;
    if (!medium.extends[axis]) {
      entry(axis, axis) = medium.mean_k[axis] * specimen.sample.fraction;  // Each cell is a straight rod.
      continue;
    }
    CellValues w(medium.n, medium.team());
    const Corrector corrector{axis, w.iterate};
    const double floor = solve_corrector(specimen, solver, corrector);
    const double energy = energy_product(specimen.setup, medium, corrector, corrector);
    if (energy <= floor) continue;
    entry(axis, axis) = energy / cells;
    for (const auto& [other, values] : conducting) {
      entry(axis, other) = entry(other, axis) =
          energy_product(specimen.setup, medium, corrector, {other, values.iterate}) / cells;
    }
    conducting.emplace_back(axis, std::move(w));
  }
  static_cast<Sample&>(result) = specimen.finish();
  return result;
}

}  // namespace

Tensor conductivity_tensor(const Field& image, std::span<const Phase> phases, const TransportOptions& options) {
  return Ranks(options.block.communicator).together([&] {
    return homogenise(Specimen(image, phases, options, periodic_sides));
  });
}

Tensor conductivity_tensor(const std::vector<Field>& k, const TransportOptions& options) {
  return Ranks(options.block.communicator).together([&] { return homogenise(Specimen(k, options, periodic_sides)); });
}

}  // namespace multirung
