#include "physics/ringing.hpp"

#include <algorithm>
#include <cmath>

#include "backend/loops.hpp"
#include "derived/padded_values.hpp"

namespace multirung {
namespace {

struct Rates {
  MULTIRUNG_KERNEL Rates(const Stages& stages, Index i)
      : k1((stages.first[i] - stages.u[i]) * (1 / stages.gamma)),
        k2((stages.second[i] - stages.u[i] - (1 - stages.gamma) * k1) * (1 / stages.gamma)) {}

  double k1;
  double k2;
};

/// Returns the largest turn of a rate, rate and u.
MULTIRUNG_LOOP Largest compare_rates(const Stages stages, Index begin, Index end) {
  Largest most{};
  for (Index i = begin; i < end; ++i) {
    if (stages.inertia[i] == 0) continue;
    const auto [k1, k2] = Rates(stages, i);
    most += {(k1 < 0) != (k2 < 0) ? std::abs(k1 - k2) : 0, std::abs(k1), std::abs(stages.second[i])};
  }
  return most;
}

MULTIRUNG_KERNEL Index number_of(const Triple& cell, const Triple& n) { return offset(cell, {n[1] * n[2], n[2], 1}); }

MULTIRUNG_LOOP void find_change(const Stages stages, const MediumView& medium, double* change, const Segment& cells) {
  for (Index x = 0, at = medium.box.at(cells.first), i = number_of(cells.first, medium.n); x < cells.count;
       ++x, ++at, ++i) {
    if (medium.kinds[at] == free_cell) change[at] = (stages.second[i] - stages.first[i]) / stages.gamma;
  }
}

MULTIRUNG_LOOP Largest weigh_forcing(const Stages stages, const MediumView& medium, const double* change,
                                     const Segment& cells) {
  const double* ground = medium.grounds(cells);
  Largest most{};
  for (Index x = 0, at = medium.box.at(cells.first), i = number_of(cells.first, medium.n); x < cells.count;
       ++x, ++at, ++i) {
    if (medium.kinds[at] != free_cell) continue;
    const auto [k1, k2] = Rates(stages, i);
    double forcing = ground[x] * change[at] + stages.inertia[i] * (k2 - k1 - change[at]);
    double row_sum = ground[x];
    for (int face = 0; face < 6; ++face) {
      const Index other = at + (face % 2 * 2 - 1) * medium.box.stride[face / 2];
      const double g = medium.conductance(face / 2, larger(at, other));
      forcing += g * (change[at] - change[other]);
      row_sum += medium.kinds[other] == fixed_cell ? g : 0;
    }
    most += {std::abs(forcing) / row_sum};
  }
  return most;
}

/// A bound on how much the change of forcing between the stages has moved k2. The stages' equations give that change,
/// and by the maximum principle its effect is at most its ratio to the sum of a row of the matrix.
double forced_turn(const Stages& stages, const Medium& medium) {
  const PaddedValues padded(medium);
  over_cells<find_change>(medium.team(), medium.n, stages, medium, padded.values.data());
  medium.wrap(padded.values.data());
  return over_cells<weigh_forcing>(medium.team(), medium.n, stages, medium, padded.values.data())[0];
}

}  // namespace

bool rings(const Stages& stages, const Medium& medium, double tol) {
  const Largest most = over_range<compare_rates>(medium.team(), medium.frame.shape().count(), 1, stages);
  const double turn = most[0];
  return turn > std::max(0.7 * most[1], tol * most[2]) && forced_turn(stages, medium) < turn / 3;
}

}  // namespace multirung
