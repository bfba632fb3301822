#include "physics/inertia.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace multirung {

Inertia::Inertia(const Frame& frame, const Field& rho, const Field& c, double gamma, const Team& team)
    : frame_(frame), team_(team), kept_({.k = {rho}, .c = c}, team), gamma_(gamma), values_(frame.extents()) {}

Field Inertia::set(double dt, const CellValues& room) {
  dt_ = dt;
  const Index length = frame_.extents()[2];
  // Which cells are free is not yet known. So a bad rho or too low a c is made harmless, and left for `check` to judge.
  const auto with_c = [](double inertia, double c) {
    return inertia + (std::isfinite(c) ? std::max(c, -0.6 * inertia) : c);
  };
  const auto from_rho = [&](double own) { return own > 0 && std::isfinite(own) ? own / (gamma_ * dt) : 0; };
  team_.share_rows(frame_.extents(), [&, rho = rho(), c = c()](Index k, Index j, double* spare) {
    double* inertia = values_.iterate.row(k, j);
    const double* row = rho.row(k, j, length, spare);
    std::transform(row, row + length, inertia, from_rho);
    std::transform(inertia, inertia + length, c.row(k, j, length, spare), room.iterate.row(k, j), with_c);
  });
  return rho().is_constant() && c().is_constant() ? Field(room.values[0]) : field_of(room, frame_);
}

void Inertia::check(const Medium& medium) {
  const FieldRows own_c = c();
  bool is_valid = true;
  double growth = 0;  // The largest -c dt / rho.
  std::vector<double> room(medium.n[2]);
  for_each_cell(with(medium.n, 2, 1), [&](Triple cell) {
    for (const double* row = own_c.row(cell[0], cell[1], medium.n[2], room.data()); cell[2] < medium.n[2]; ++cell[2]) {
      if (medium.kind(cell) != free_cell) {
        has_sink_ |= medium.kind(cell) == fixed_cell;
        values_[cell] = 0;
        continue;
      }
      has_sink_ |= row[cell[2]] != 0;
      is_valid &= values_[cell] > 0;
      if (row[cell[2]] < 0) growth = std::max(growth, -row[cell[2]] / (gamma_ * values_[cell]));
    }
  });
  const auto is_bad = [&](const Triple& cell) { return medium.kind(cell) == free_cell && !(values_[cell] > 0); };
  if (!is_valid) frame_.refuse_first(medium.n, is_bad, "rho", rho(), "it must be positive and finite in free cells");
  if (growth <= 0.5 + 1e-9) return;
  throw std::invalid_argument(
      "dt is " + format_number(dt_) +
      ", and cannot follow the growth that a negative c causes; the limit is rho / -2c, which is " +
      format_number(dt_ / (2 * growth)));
}

void Inertia::add_to(const Field& f, const CellValues& base, const CellValues& source) const {
  const FieldRows rows = frame_.view(f, "f");
  team_.share_rows(frame_.extents(), [&, length = frame_.extents()[2]](Index k, Index j, double* room) {
    const double* row = rows.row(k, j, length, room);
    const double* inertia = values_.iterate.row(k, j);
    const double* from = base.iterate.row(k, j);
    double* to = source.iterate.row(k, j);
    for (Index x = 0; x < length; ++x) to[x] = row[x] + inertia[x] * from[x];
  });
}

void Inertia::keep_heat(const Medium& medium, const CellValues& source, const CellValues& u) const {
  const auto conducts = [](const Side& side) { return !side.conductance.empty(); };
  if (has_sink_ || std::any_of(medium.sides.begin(), medium.sides.end(), conducts)) return;
  const double* inertia = values_.values.data();
  Sums sums = team_.sum(u.values.size(), 1, [&](Index begin, Index end) {
    double residual = 0;
    double weight = 0;
    for (Index i = begin; i < end; ++i) {
      residual += inertia[i] > 0 ? source.values[i] - inertia[i] * u.values[i] : 0;
      weight += inertia[i];
    }
    return Sums{residual, weight};
  });
  for (const Side& side : medium.sides) sums[0] = std::accumulate(side.drive.begin(), side.drive.end(), sums[0]);
  team_.share(u.values.size(), 1, [&, shift = sums[0] / sums[1]](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) u.values[i] += inertia[i] > 0 ? shift : 0;
  });
}

double Inertia::content(const CellValues& u) const {
  return gamma_ * dt_ * team_.sum(u.values.size(), 1, [&](Index begin, Index end) {
    return Sums{std::inner_product(&u.values[begin], &u.values[end], &values_.values[begin], 0.0)};
  })[0];
}

}  // namespace multirung
