#include "physics/ringing.hpp"

namespace multirung {
namespace {

struct Rates {
  Rates(const Stages& stages, Index i)
      : k1((stages.first.values[i] - stages.u.values[i]) * (1 / stages.gamma)),
        k2((stages.second.values[i] - stages.u.values[i] - (1 - stages.gamma) * k1) * (1 / stages.gamma)) {}

  double k1;
  double k2;
};

/// The part of k2 . (k1 - k2) that is due to conduction and not to a change of forcing: k2 . A (second - first), where
/// A leaves out the inertia. Its unit is that of the products weighted by the inertia.
double conducted(const Stages& stages, const Medium& medium) {
  const Triple strides{stages.u.iterate.plane, stages.u.iterate.pitch, 1};
  const auto change = [&](const Triple& cell) {
    return medium.kind(cell) == free_cell ? stages.second[cell] - stages.first[cell] : 0;
  };
  double sum = 0;
  for_each_cell(medium.n, [&](const Triple& cell) {
    if (medium.kind(cell) != free_cell) return;
    const double ground =
        medium.mass_row(cell[0], cell[1])[cell[2]] - stages.inertia[cell] + medium.side_conductance(cell);
    double product = ground * change(cell);
    for (int face = 0; face < 6; ++face) {
      const int axis = face / 2;
      const double g = medium.conductance(axis, medium.box.at(cell) + face % 2 * medium.box.stride[axis]);
      if (g > 0) product += g * (change(cell) - change(neighbour_of(cell, axis, face % 2 * 2 - 1, medium.n)));
    }
    sum += Rates(stages, offset(cell, strides)).k2 * product;
  });
  return sum / stages.gamma;
}

}  // namespace

bool rings(const Stages& stages, const Medium& medium, double tol, const Team& team) {
  const Sums sums = team.sum(stages.u.values.size(), 1, [&](Index begin, Index end) {
    double decay = 0;
    double reversal = 0;
    double size = 0;
    for (Index i = begin; i < end; ++i) {
      const auto [k1, k2] = Rates(stages, i);
      const double weight = stages.inertia.values[i];
      const double term = weight * k2 * (k1 - k2);
      decay += term;
      reversal += k1 * k2 < 0 ? term : 0;
      size += weight * stages.second.values[i] * stages.second.values[i];
    }
    return Sums{decay, reversal, size};
  });
  const double decay = sums[0];
  // A rate that only grows is the forcing's doing, and so is one that turns where conduction does not account for it.
  if (!(decay < -tol * tol * sums[2] && sums[1] < decay / 2)) return false;
  const double share = conducted(stages, medium) / decay;
  return share > 0.5 && share < 2;
}

}  // namespace multirung
