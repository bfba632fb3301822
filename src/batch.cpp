#include "batch.hpp"

#include <stdexcept>

#include "context.hpp"

namespace multirung {

std::vector<Report> solve_batch(LivingSolver& living, std::span<double> u, std::span<const Sources> batch,
                                const SolveOptions& options) {
  const Index cells = living.shape().count();
  std::vector<Report> reports(batch.size());
  const auto solve = [&](GridSolver& solver, Index item, const SolveOptions& own) {
    const auto context = [&] { return "right side " + std::to_string(item) + ": "; };
    try {
      const Report report = solver.solve_into(u.subspan(item * cells, cells), batch[item], own);
      reports[item] = report;  // A copy holds no spare room.
    } catch (const std::invalid_argument& error) {
      throw_within(context(), error);
    }
    if (!reports[item].succeeded()) throw ConvergenceError({reports[item], living.shape(), {}}, context());
  };

  check(options);
  living.ranks().require_same("their number of right sides", std::array{static_cast<double>(batch.size())});
  GridSolver& shared = living.ready(options.monitor);
  // On a small grid the threads would spend their time waiting for each other, and a solver each costs little.
  constexpr Index small_grid = Index{1} << 19;
  const int threads = shared.team().size();
  if (!living.can_be_copied() || threads == 1 || cells > small_grid || std::ssize(batch) < 2 * Index{threads}) {
    for (Index item = 0; item < std::ssize(batch); ++item) solve(shared, item, options);
    return reports;
  }
  std::vector<std::optional<GridSolver>> of_thread(threads);
  SolveOptions unwatched = options;
  unwatched.monitor = {};
  shared.team().deal(std::ssize(batch), [&](Index item, int thread) {
    std::optional<GridSolver>& own = of_thread[thread];
    solve(own ? *own : own.emplace(living.copy_for_one_thread()), item, thread == 0 ? options : unwatched);
  });
  return reports;
}

}  // namespace multirung
