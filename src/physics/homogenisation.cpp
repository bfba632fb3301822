// Periodic homogenisation. For each axis a, the periodic w_a minimises the energy of x_a + w_a, and
//
//     K_ab = mean over cells of the sum over faces of g D(x_a + w_a) D(x_b + w_b),
//
// where D is the difference across a face. The error of K is the product of the errors of w_a and w_b.

#include "physics/faces.hpp"
#include "physics/specimen.hpp"

namespace multirung {
namespace {

/// Along an axis that does not percolate the energy falls to 0, and its relative error has no meaning. It counts as 0
/// below this share of the energy of x_a alone.
constexpr double negligible_energy = 1e-16;

std::vector<Sides> periodic_sides(const Shape&, const TransportOptions&) { return {Periodic{}}; }

struct Corrector {
  /// D(x_a + w_a) across a face.
  [[nodiscard]] double difference(const Medium& medium, int along, const Triple& before, const Triple& after) const {
    return w[after] - w[before] + (along == axis ? medium.spacing[axis] : 0);
  }

  int axis;
  CellValues w;
};

double energy_product(const Medium& medium, const Corrector& a, const Corrector& b, const Team& team) {
  return team.sum(medium.n[0], medium.n[1] * medium.n[2], [&](Index begin, Index end) {
    double sum = 0;
    for (Index k = begin; k < end; ++k) {
      for (int along = 0; along < 3; ++along) {
        for_each_face(medium, along, k, [&](const Triple& before, const Triple& after, double g) {
          sum += g * a.difference(medium, along, before, after) * b.difference(medium, along, before, after);
        });
      }
    }
    return Sums{sum};
  })[0];
}

/// Returns the least energy that is told from 0.
double solve_corrector(Specimen& specimen, GridSolver& solver, const Corrector& corrector) {
  const Medium& medium = solver.medium();
  const Triple& n = medium.n;
  const double h = medium.spacing[corrector.axis];
  const CellValues f(n);
  double floor = 0;
  for (Index k = 0; k < n[0]; ++k) {
    for_each_face(medium, corrector.axis, k, [&](const Triple& before, const Triple& after, double g) {
      f[before] += g * h;
      f[after] -= g * h;
      floor += negligible_energy * g * h * h;
    });
  }
  constexpr Index size = sizeof(double);
  const Shape strides = medium.frame.to_array_order({n[1] * n[2] * size, n[2] * size, size});
  const auto energy = [&](double) { return floor + energy_product(medium, corrector, corrector, specimen.setup.team); };
  specimen.minimise(solver, corrector.w.iterate,
                    {.f = Field(f.values.data(), Type::float64, medium.frame.shape(), strides)}, energy);
  return floor;
}

Tensor homogenise(Specimen&& specimen) {
  require_room(specimen.sample.shape, 3 * sizeof(double));
  GridSolver solver(std::move(specimen.medium), specimen.scheme, specimen.setup);
  const Medium& medium = solver.medium();
  const auto cells = static_cast<double>(specimen.sample.shape.count());
  Tensor result;
  const auto entry = [&](int a, int b) -> double& {
    return result.d_eff[medium.frame.array_axis(a)][medium.frame.array_axis(b)];
  };
  std::vector<Corrector> conducting;
  for (int axis = 0; axis < 3; ++axis) {
    if (!medium.frame.has_axis(axis)) continue;
    if (medium.n[axis] == 1) {
      entry(axis, axis) = medium.mean_k[axis] * specimen.sample.fraction;  // Each cell is a straight rod.
      continue;
    }
    Corrector corrector{axis, CellValues(medium.n)};
    const double floor = solve_corrector(specimen, solver, corrector);
    const double energy = energy_product(medium, corrector, corrector, specimen.setup.team);
    if (energy <= floor) continue;
    entry(axis, axis) = energy / cells;
    for (const Corrector& other : conducting) {
      entry(axis, other.axis) = entry(other.axis, axis) =
          energy_product(medium, corrector, other, specimen.setup.team) / cells;
    }
    conducting.push_back(std::move(corrector));
  }
  static_cast<Sample&>(result) = specimen.finish();
  return result;
}

}  // namespace

Tensor conductivity_tensor(const Field& image, std::span<const Phase> phases, const TransportOptions& options) {
  return homogenise(Specimen(image, phases, options, periodic_sides));
}

Tensor conductivity_tensor(const std::vector<Field>& k, const TransportOptions& options) {
  return homogenise(Specimen(k, options, periodic_sides));
}

}  // namespace multirung
