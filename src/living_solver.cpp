#include "living_solver.hpp"

#include <stdexcept>

namespace multirung {

LivingSolver::LivingSolver(Problem problem, const SetupOptions& options)
    : shape_(problem.shape = grid_shape(problem)),
      scheme_(options, shape_.rank()),
      threads_(options.threads),
      device_(open_device(options.device)),
      ranks_(problem.block.communicator) {
  Setup setup(team(), options.monitor);
  solver_.emplace(set_up(problem, setup));
  if (options.updatable) kept_.emplace(problem, setup.team);
  spares_.open();
}

GridSolver LivingSolver::set_up(const Problem& problem, Setup& setup) const {
  return {setup.read(problem, scheme_.bytes_per_cell()), scheme_, setup};
}

void LivingSolver::update(const Changes& changes, const Monitor& monitor) {
  if (!kept_) throw std::invalid_argument("this solver was set up with updatable = false");
  const Problem next = with_changes(kept_->problem(), changes);
  Setup setup(team(), monitor);
  const bool only_sides =
      !changes.cells && !changes.c && changes.k.empty() && changes.faces.empty() && changes.spacing.empty();
  const bool keeps_levels = !ranks_.any(!only_sides || !solver_);
  try {
    ranks_.together([&] {
      if (keeps_levels && solver_->replace_side_values(next)) return;
      solver_.reset();
      solver_.emplace(set_up(next, setup));
      spares_.drop_idle();
    });
    kept_->apply(changes, setup.team);
  } catch (...) {
    solver_.reset();
    throw;
  }
}

GridSolver& LivingSolver::ready(const Monitor& monitor) {
  if (!ranks_.any(!solver_)) return solver_.value();
  solver_.reset();
  Setup setup(team(), monitor);
  return solver_.emplace(set_up(problem(), setup));
}

GridSolver LivingSolver::copy_for_one_thread() const {
  const Monitor none;
  Setup setup(Team(1), none);
  return set_up(problem(), setup);
}

}  // namespace multirung
