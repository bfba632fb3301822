#include "physics/ringing.hpp"

#include <algorithm>
#include <cmath>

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

using Largest = std::array<double, 3>;

/// The largest of each of the numbers that `of_row(k, j, room)` gives.
Largest largest_over_rows(const Triple& n, const Team& team, FunctionRef<Largest(Index, Index, double*)> of_row) {
  const auto rows = team.allocate<Largest>(n[0] * n[1]);
  team.share_rows(n, [&](Index k, Index j, double* room) { rows[k * n[1] + j] = of_row(k, j, room); });
  Largest all{};
  for (const Largest& row : std::span(rows.data(), rows.size())) {
    std::transform(all.begin(), all.end(), row.begin(), all.begin(), [](double a, double b) { return std::max(a, b); });
  }
  return all;
}

/// A bound on how much the change of forcing between the stages has moved k2. The stages' equations give that change,
/// and by the maximum principle its effect is at most its ratio to the sum of a row of the matrix.
double forced_turn(const Stages& stages, const Medium& medium, const Team& team) {
  const Triple& n = medium.n;
  const PaddedValues padded(medium, team);
  team.share_rows(n, [&](Index k, Index j, double*) {
    for (Triple cell{k, j, 0}; cell[2] < n[2]; ++cell[2]) {
      if (medium.kind(cell) == free_cell)
        padded.values[medium.box.at(cell)] = (stages.second[cell] - stages.first[cell]) / stages.gamma;
    }
  });
  medium.wrap(padded.values.data());
  const double* change = padded.values.data();
  return largest_over_rows(n, team, [&](Index k, Index j, double* room) {
    const double* ground = medium.with_sides(&Side::conductance, k, j, medium.mass_row(k, j), room);
    double most = 0;
    for (Index x = 0, at = medium.box.at({k, j, 0}), i = (k * n[1] + j) * n[2]; x < n[2]; ++x, ++at, ++i) {
      if (medium.kinds[at] != free_cell) continue;
      const auto [k1, k2] = Rates(stages, i);
      double forcing = ground[x] * change[at] + stages.inertia.values[i] * (k2 - k1 - change[at]);
      double row_sum = ground[x];
      for (int face = 0; face < 6; ++face) {
        const Index other = at + (face % 2 * 2 - 1) * medium.box.stride[face / 2];
        const double g = medium.conductance(face / 2, std::max(at, other));
        forcing += g * (change[at] - change[other]);
        row_sum += medium.kinds[other] == fixed_cell ? g : 0;
      }
      most = std::max(most, std::abs(forcing) / row_sum);
    }
    return Largest{most};
  })[0];
}

}  // namespace

bool rings(const Stages& stages, const Medium& medium, double tol, const Team& team) {
  const Triple& n = medium.n;
  const auto [turn, rate, size] = largest_over_rows(n, team, [&](Index k, Index j, double*) {
    Largest most{};
    for (Index i = (k * n[1] + j) * n[2], end = i + n[2]; i < end; ++i) {
      if (stages.inertia.values[i] == 0) continue;
      const auto [k1, k2] = Rates(stages, i);
      most = {std::max(most[0], (k1 < 0) != (k2 < 0) ? std::abs(k1 - k2) : 0), std::max(most[1], std::abs(k1)),
              std::max(most[2], std::abs(stages.second.values[i]))};
    }
    return most;
  });
  return turn > std::max(0.7 * rate, tol * size) && forced_turn(stages, medium, team) < turn / 3;
}

}  // namespace multirung
