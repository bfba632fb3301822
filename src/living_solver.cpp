#include "living_solver.hpp"

#include <stdexcept>

namespace multirung {

LivingSolver::LivingSolver(Problem problem, const SetupOptions& options)
    : shape_(problem.shape = grid_shape(problem)),
      scheme_(options, shape_.rank()),
      threads_(options.threads),
      device_(open_device(options.device)) {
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
  try {
    if (!(only_sides && solver_ && solver_->replace_side_values(next))) {
      solver_.reset();
      solver_.emplace(set_up(next, setup));
      spares_.drop_idle();
    }
    kept_->apply(changes, setup.team);
  } catch (...) {
    solver_.reset();
    throw;
  }
}

GridSolver& LivingSolver::ready(const Monitor& monitor) {
  if (solver_) return *solver_;
  Setup setup(team(), monitor);
  return solver_.emplace(set_up(problem(), setup));
}

GridSolver LivingSolver::copy_for_one_thread() const {
  const Monitor none;
  Setup setup(Team(1), none);
  return set_up(problem(), setup);
}

}  // namespace multirung
