#include <multirung/sparse.hpp>
#include <mutex>
#include <ostream>

#include "blackbox/routed_solve.hpp"
#include "grid_solver.hpp"
#include "matrix/messages.hpp"

namespace multirung::sparse {

struct Solver::State {
  Stopwatch since_start{};
  Routes routes;
  double setup_seconds = since_start.seconds();
  std::mutex turn{};
};

Solver::Solver(const Matrix& A, const SetupOptions& options) : state_(new State{.routes{A, options}}) {}
Solver::Solver(const Correction& B) : state_(new State{.routes = Routes(B)}) {}
Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Result Solver::solve(std::span<const double> b, const SolveOptions& options, std::span<const double> guess) const {
  check(options);
  require_vector(b, "b", state_->routes.A.rows());
  if (!guess.empty()) require_vector(guess, "guess", std::ssize(b));
  const std::scoped_lock lock(state_->turn);
  const Stopwatch stopwatch;
  Result result = routed_solve(state_->routes, b, guess, options);
  result.setup_seconds = state_->setup_seconds;
  result.solve_seconds = stopwatch.seconds();
  if (!result.succeeded()) throw ConvergenceError(std::move(static_cast<multirung::Result&>(result)));
  return result;
}

std::vector<LevelInfo> Solver::levels() const { return state_->routes.levels(); }

std::ostream& operator<<(std::ostream& out, const Solver& solver) {
  const std::vector<LevelInfo> levels = solver.levels();
  return out << "Solver for a matrix of " << levels.front().unknowns << " rows\n" << multirung::to_string(levels);
}

Result solve(const Matrix& A, std::span<const double> b, const SolveOptions& options, const SetupOptions& setup) {
  check(options);
  require_square(A);
  require_vector(b, "b", A.rows());
  return Solver(A, setup).solve(b, options);
}

}  // namespace multirung::sparse
