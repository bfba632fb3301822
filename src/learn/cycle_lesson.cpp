#include "learn/cycle_lesson.hpp"

#include <algorithm>
#include <cmath>

#include "learn/error_run.hpp"

namespace multirung {
namespace {

GridSolver set_up(const Problem& problem, const Model& model, int threads) {
  constexpr double trials_and_error = 3 * sizeof(double);
  const Monitor none;
  Setup setup(Team(threads), none);
  return {setup.read(problem, trials_and_error), Scheme({.model = model}, 0), setup};
}

}  // namespace

CycleLesson::CycleLesson(Example example, const Model& start, Random& random, int threads) {
  example.problem.shape = grid_shape(example.problem, example.sources);
  example.sources.guess.reset();
  GridSolver& solver = solver_.emplace(set_up(example.problem, start, threads));
  add_trial(solver, example.sources, {});
  const CellValues noise = normal_noise(solver.medium().n, random);
  add_trial(solver, {.f = field_of(noise, solver.medium().frame)}, {.is_driven = false});
}

/// A solve from zero begins with its answer as its error.
void CycleLesson::add_trial(GridSolver& solver, const Sources& sources, const Terms& terms) {
  constexpr int longest = 30;
  CellValues answer(solver.medium().n);
  const Report report = solver.solve(answer.iterate, sources, {1e-7, longest, Imbalance::remove}, terms);
  if (report.iterations == 0) return;
  const bool is_plain = PlainCycles::suit(solver.medium(), solver.hierarchy()) &&
                        ErrorRun(solver, solver.scheme, answer, true).run(report.iterations).second <=
                            std::pow(PlainCycles::slowest_rate, report.iterations);
  trials_.push_back({std::move(answer), report.iterations, is_plain});
}

std::vector<double> CycleLesson::losses(const Model& model) const {
  const Scheme scheme({.model = model}, 0);
  std::vector<double> losses;
  for (const Trial& trial : trials_) {
    // A solve most often waits for its residual, but it must bring down the error too.
    const auto [residual, error] = ErrorRun(*solver_, scheme, trial.first_error, trial.is_plain).run(trial.iterations);
    constexpr double rounding = 1e-14;
    constexpr double no_gain = 1e-3;
    const double gain = -(0.75 * std::log(residual + rounding) + 0.25 * std::log(error + rounding)) / trial.iterations;
    losses.push_back(-std::log(gain > no_gain ? gain : no_gain));
  }
  return losses;
}

bool CycleLesson::uses(Role role) const {
  const auto& levels = solver_->hierarchy().levels;
  const Index least = std::min<Index>(64, levels.front()->info().unknowns);
  return !trials_.empty() && std::ranges::any_of(levels, [=](const auto& level) {
    return level->role == role && level->info().unknowns >= least;
  });
}

double CycleLesson::cost() const {
  double per_iteration = 2e4 + static_cast<double>(solver_->medium().frame.shape().count());
  double visits = 1;
  for (const auto& level : solver_->hierarchy().levels) {
    visits *= level->repeats();
    per_iteration += visits * (300 + 0.35 * static_cast<double>(level->info().bytes));
  }
  double cost = 0;
  for (const Trial& trial : trials_) cost += (trial.iterations + 2) * per_iteration;
  return cost;
}

}  // namespace multirung
