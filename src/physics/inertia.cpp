#include "physics/inertia.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "backend/loops.hpp"

namespace multirung {
namespace {

// Which cells are free is not yet known. So a bad rho or too low a c is made harmless, and left for `check` to judge.
MULTIRUNG_KERNEL double inertia_of(double rho, double gamma_dt) {
  return rho > 0 && std::isfinite(rho) ? rho / gamma_dt : 0;
}
MULTIRUNG_KERNEL double with_c(double inertia, double c) {
  return inertia + (std::isfinite(c) ? larger(c, -0.6 * inertia) : c);
}

MULTIRUNG_LOOP void set_cells(const FieldRows& rho, const FieldRows& c, double gamma_dt, Iterate inertia, Iterate sum,
                              const Segment& cells) {
  double* own = inertia.from(cells.first);
  const double* given = rho.read(cells);
  for (Index x = 0; x < cells.count; ++x) own[x] = inertia_of(given[x], gamma_dt);
  double* to = sum.from(cells.first);
  given = c.read(cells);
  for (Index x = 0; x < cells.count; ++x) to[x] = with_c(own[x], given[x]);
}

/// Clears the inertia of cells that are not free. Returns whether any cell is a sink, whether any lacks inertia, and
/// the largest -c over the inertia.
MULTIRUNG_LOOP Largest check_cells(const MediumView& medium, const FieldRows& c, Iterate inertia,
                                   const Segment& cells) {
  const std::uint8_t* kinds = medium.kinds + medium.box.at(cells.first);
  const double* own_c = c.read(cells);
  double* own = inertia.from(cells.first);
  Largest found{};
  for (Index x = 0; x < cells.count; ++x) {
    if (kinds[x] == fixed_cell || (kinds[x] == free_cell && own_c[x] != 0)) found[0] = 1;
    if (kinds[x] != free_cell) {
      own[x] = 0;
    } else if (!(own[x] > 0)) {
      found[1] = 1;
    } else if (own_c[x] < 0) {
      found[2] = larger(found[2], -own_c[x] / own[x]);
    }
  }
  return found;
}

MULTIRUNG_LOOP void add_past(const FieldRows& f, Iterate inertia, Iterate base, Iterate source, const Segment& cells) {
  const double* given = f.read(cells);
  const double* weight = inertia.from(cells.first);
  const double* past = base.from(cells.first);
  double* to = source.from(cells.first);
  for (Index x = 0; x < cells.count; ++x) to[x] = given[x] + weight[x] * past[x];
}

/// Returns the sums of the residual, but for the sides, and of the inertia.
MULTIRUNG_LOOP Sums weigh_heat(const double* inertia, const double* source, const double* u, Index begin, Index end) {
  double residual = 0;
  double weight = 0;
  for (Index i = begin; i < end; ++i) {
    residual += inertia[i] > 0 ? source[i] - inertia[i] * u[i] : 0;
    weight += inertia[i];
  }
  return {residual, weight};
}

MULTIRUNG_LOOP void shift_free_cells(const double* inertia, double shift, double* u, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) u[i] += inertia[i] > 0 ? shift : 0;
}

MULTIRUNG_LOOP Sums weighted_sum(const double* inertia, const double* u, Index begin, Index end) {
  double sum = 0;
  for (Index i = begin; i < end; ++i) sum += inertia[i] * u[i];
  return {sum};
}

}  // namespace

Inertia::Inertia(const Frame& frame, const Field& rho, const Field& c, double gamma, const Team& team)
    : frame_(frame),
      team_(team),
      rho_(Held::copy_of(rho, team)),
      c_(Held::copy_of(c, team)),
      gamma_(gamma),
      values_(frame.extents(), team) {}

Field Inertia::set(double dt, const CellValues& room) {
  dt_ = dt;
  const Held rho = Held::for_kernels(rho_, team_);
  const FieldRows rho_rows = frame_.view(rho, "rho");
  over_cells<set_cells>(team_, frame_.extents(), rho_rows, frame_.view(Held::for_kernels(c_, team_), "c"), gamma_ * dt,
                        values_.iterate, room.iterate);
  if (!rho_.is_constant() || !c_.is_constant()) return field_of(room, frame_);
  return with_c(inertia_of(rho_.constant(), gamma_ * dt), c_.constant());
}

void Inertia::check(const Medium& medium) {
  const Largest found =
      over_cells<check_cells>(team_, medium.n, medium, frame_.view(Held::for_kernels(c_, team_), "c"), values_.iterate);
  has_sink_ = found[0] > 0;
  if (found[1] > 0) {
    const Medium& host = medium.on_host(Medium::Detail::outline);
    const Held held = Held::on_host(rho_, team_);
    const FieldRows rho = frame_.view(held, "rho");
    const auto is_bad = [&](const Triple& cell) {
      return host.kind(cell) == free_cell && !std::isnormal(inertia_of(rho.at(cell), gamma_ * dt_));
    };
    frame_.refuse_first(medium.n, is_bad, "rho", rho, "it must be positive and finite in free cells");
  }
  const double growth = found[2] / gamma_;  // The largest -c dt / rho.
  if (growth <= 0.5 + 1e-9) return;
  throw std::invalid_argument(
      "dt is " + format_number(dt_) +
      ", and cannot follow the growth that a negative c causes; the limit is rho / -2c, which is " +
      format_number(dt_ / (2 * growth)));
}

void Inertia::add_to(const Field& f, const CellValues& base, const CellValues& source) const {
  over_cells<add_past>(team_, frame_.extents(), frame_.view(Held::for_kernels(f, team_), "f"), values_.iterate,
                       base.iterate, source.iterate);
}

void Inertia::keep_heat(const Medium& medium, const CellValues& source, const CellValues& u) const {
  const auto conducts = [](const Side& side) { return side.conductance != nullptr; };
  if (has_sink_ || std::ranges::any_of(medium.sides, conducts)) return;
  const double* inertia = values_.values.data();
  Sums sums = over_range<weigh_heat>(team_, u.values.size(), 1, inertia, source.values.data(), u.values.data());
  for (const Side& side : medium.sides) sums[0] += side.total_drive;
  over_range<shift_free_cells>(team_, u.values.size(), 1, inertia, sums[0] / sums[1], u.values.data());
}

double Inertia::content(const CellValues& u) const {
  return gamma_ * dt_ * over_range<weighted_sum>(team_, u.values.size(), 1, values_.values.data(), u.values.data())[0];
}

}  // namespace multirung
