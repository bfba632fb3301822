#include "methods/resonance.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "grid/grid_system.hpp"

namespace multirung {
namespace {

/// Calls `visit(cell, w)` for the free cells in which w = -c, over the medium's scale, is positive.
template <class Visit>
void for_each_wave_cell(const Medium& anywhere, const Visit& visit) {
  const Medium& medium = anywhere.on_host(Medium::Detail::outline);
  for_each_cell(medium.n, [&](const Triple& cell) {
    const double c = *medium.masses(cell);
    if (c < 0 && medium.kind(cell) == free_cell) visit(cell, -c / medium.scale);
  });
}

/// Rayleigh's quotient u A u / u W u. If u is mostly one mode, c is off that mode's resonance by this share.
double detuning(const Medium& medium, const CellValues& f, const CellValues& u) {
  double work = 0;
  double inertia = 0;
  for_each_wave_cell(medium, [&](const Triple& cell, double w) {
    work += u[cell] * (f[cell] / medium.scale);
    inertia += w * u[cell] * u[cell];
  });
  const Sums all = medium.team().ranks().total(Sums{work, inertia});
  return std::abs(all[0]) / all[1];
}

struct Trial {
  /// Both are the host's.
  [[nodiscard]] Probe run(const CellValues& f, CellValues& answer) const {
    CellValues u(medium.n, medium.team());
    Profile profile;
    const RightSide b(medium, sealed, {field_of(f, medium.frame)}, Imbalance::refuse, false);
    GridSystem system(*hierarchy.finest, sealed, b, u.iterate, nullptr, profile);
    const TrueNorms start = system.begin({});
    if (start.residual == 0) return {};
    Cycle cycle(hierarchy, CycleWeights::classical(), profile);
    cycle.apply();
    const double first_correction = system.measure(false).correction_norm;
    const Report report = minimal_residual(system, cycle, room, start, {start.residual, tol, 0.1, false},
                                           most_iterations, monitor, {.history = {1}, .profile = {}});
    room.shortfall = std::fmax(room.shortfall, system.recompute_residual(0).solution / first_correction);
    answer = move_to_host(std::move(u), medium.frame, medium.team());
    return {report.succeeded(), detuning(medium, f, answer)};
  }

  const Medium& medium;
  const SealedRegions& sealed;
  const Hierarchy& hierarchy;
  Indefinite& room;
  double tol;
  int most_iterations;
  const Monitor& monitor;
};

}  // namespace

Probe probe_resonance(const Medium& medium, const SealedRegions& sealed, const Hierarchy& hierarchy, Indefinite& room,
                      int most_iterations, const Monitor& monitor) {
  const CellValues f(medium.n);
  const Ranks& ranks = medium.team().ranks();
  std::mt19937_64 bits(std::mt19937_64::default_seed + ranks.own());  // Always the same, so that answers repeat.
  double cells = 0;
  for_each_wave_cell(medium, [&](const Triple& cell, double w) {
    f[cell] = std::sqrt(w) * medium.scale * (0x1p-52 * static_cast<double>(bits() >> 11) - 1);
    ++cells;
  });
  CellValues u(medium.n);
  room.shortfall = 1;
  // Any one mode has about 1 / sqrt(cells) of the source, and must not be left in the residual.
  const Trial trial{medium, sealed, hierarchy, room, 1e-3 / std::sqrt(ranks.total(cells)), most_iterations, monitor};
  const Probe probe = trial.run(f, u);
  if (!probe.succeeded || probe.detuning > 1e-3) return probe;
  // So near resonance, the mode itself is a harder source than noise.
  for_each_wave_cell(medium,
                     [&](const Triple& cell, double w) { f[cell] = w * medium.scale * probe.detuning * u[cell]; });
  return {trial.run(f, u).succeeded, probe.detuning};
}

std::string resonance_warning(const Probe& probe, const Waves& waves) {
  const double off = probe.detuning;
  if (off < (probe.succeeded ? 1e-7 : 1e-3)) {
    throw std::invalid_argument(
        "the problem is resonant: -c is an eigenvalue of -div(k grad u) on this grid, to within " +
        format_number(std::max(off, 1e-7), 1) + " of itself, so there is no unique answer; change c");
  }
  if (!probe.succeeded) return "the waves are too many, or too near resonance, for the coarse level to follow";
  if (off >= std::max(waves.dispersion(), 1e-5)) return "";
  return "the problem is nearly resonant: -c is within about " + format_number(off, 1) +
         " of itself from an eigenvalue, " +
         "so the size of the answer depends on the grid and on the last digits of c";
}

}  // namespace multirung
