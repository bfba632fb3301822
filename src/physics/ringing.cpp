#include "physics/ringing.hpp"

#include <numeric>

#include "derived/padded_values.hpp"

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
double conducted(const Stages& stages, const Medium& medium, const Team& team) {
  const Triple& n = medium.n;
  const PaddedValues padded(medium, team);
  for_each_row(n, team, [&](Index k, Index j, double*) {
    for (Triple cell{k, j, 0}; cell[2] < n[2]; ++cell[2]) {
      if (medium.kind(cell) == free_cell) padded.values[medium.box.at(cell)] = stages.second[cell] - stages.first[cell];
    }
  });
  medium.wrap(padded.values.data());
  const double* change = padded.values.data();
  const auto of_row = team.allocate<double>(n[0] * n[1]);
  for_each_row(n, team, [&](Index k, Index j, double* room) {
    const double* ground = medium.with_sides(&Side::conductance, k, j, medium.mass_row(k, j), room);
    double sum = 0;
    for (Index x = 0, at = medium.box.at({k, j, 0}), i = (k * n[1] + j) * n[2]; x < n[2]; ++x, ++at, ++i) {
      if (medium.kinds[at] != free_cell) continue;
      double product = (ground[x] - stages.inertia.values[i]) * change[at];
      for (int axis = 0; axis < 3; ++axis) {
        const Index step = medium.box.stride[axis];
        product += medium.conductance(axis, at) * (change[at] - change[at - step]) +
                   medium.conductance(axis, at + step) * (change[at] - change[at + step]);
      }
      sum += Rates(stages, i).k2 * product;
    }
    of_row[k * n[1] + j] = sum;
  });
  return std::accumulate(of_row.data(), of_row.data() + of_row.size(), 0.0) / stages.gamma;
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
  const double share = conducted(stages, medium, team) / decay;
  return share > 0.5 && share < 2;
}

}  // namespace multirung
