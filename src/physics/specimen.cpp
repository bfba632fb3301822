#include "physics/specimen.hpp"

#include <algorithm>

#include "physics/phases.hpp"

namespace multirung {
namespace {

/// A slow mode can hide behind the fast ones of the first steps. The solver's estimate of the energy's error is mostly
/// ten times too high, but in one random sample of a thousand it was low, by up to four times.
constexpr double estimate_margin = 5;

SolveOptions stopping_of(const TransportOptions& options) {
  SolveOptions stopping{options.tol, options.max_iterations, Imbalance::remove, options.monitor};
  check(stopping);
  stopping.tol /= estimate_margin;
  return stopping;
}

Team team_for(const TransportOptions& options) {
  return Team(options.threads, nullptr, open_device(options.device), Ranks(options.block.communicator));
}

}  // namespace

Specimen::Specimen(const Field& image, std::span<const Phase> phases, const TransportOptions& options, MakeSides sides)
    : setup(team_for(options), options.monitor),
      stopping(stopping_of(options)),
      scheme({.model = options.model}, 0),
      medium(read(image, phases, options, sides)) {}

Specimen::Specimen(const std::vector<Field>& k, const TransportOptions& options, MakeSides sides)
    : setup(team_for(options), options.monitor),
      stopping(stopping_of(options)),
      scheme({.model = options.model}, 0),
      medium(read({.k = k}, options, sides)) {}

Medium Specimen::read(const Field& image, std::span<const Phase> phases, const TransportOptions& options,
                      MakeSides sides) {
  const PhaseField field(Held::on_host(image, setup.team), phases, options.block, setup.team);
  sample.labels = field.labels();
  Problem problem;
  field.describe(problem);
  return read(problem, options, sides);
}

Medium Specimen::read(Problem problem, const TransportOptions& options, MakeSides sides) {
  const auto is_constant = [](const Field& field) { return field.is_constant(); };
  if (problem.cells.is_constant() && std::ranges::all_of(problem.k, is_constant)) {
    throw std::invalid_argument("k holds no array; give the conductivity of each cell");
  }
  sample.shape = grid_shape(problem);
  problem.block = options.block;
  problem.spacing = options.spacing;
  problem.sides = sides(sample.shape, options);
  Medium result = setup.read(problem);
  sample.fraction = static_cast<double>(result.count_free()) / static_cast<double>(result.partition.whole_cells());
  return result;
}

void Specimen::minimise(GridSolver& solver, Iterate u, const Sources& sources, const Energy& energy) {
  Report report = solver.solve(u, sources, stopping, {&energy});
  // The energy's error is the square of the error in its norm.
  report.error_estimate *= estimate_margin * report.error_estimate;
  if (!report.succeeded()) {
    Result last{std::move(report), sample.shape, std::vector<double>(sample.shape.count())};
    solver.copy_out(u, last.u);
    throw ConvergenceError(std::move(last));
  }
  sample.iterations += report.iterations;
  sample.error_estimate = std::max(sample.error_estimate, report.error_estimate);
}

const Sample& Specimen::finish() {
  sample.seconds = setup.stopwatch.seconds();
  return sample;
}

}  // namespace multirung
