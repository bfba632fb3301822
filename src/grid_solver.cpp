#include "grid_solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "methods/guarded_solve.hpp"

namespace multirung {

Profile::Scope Setup::time(int level, std::string_view operation) {
  if (monitor) monitor({});
  return profile.time(level, operation);
}

Medium Setup::read(const Problem& problem, double extra_bytes) {
  const auto timer = time(0, "read problem");
  const Frame frame(grid_shape(problem));
  require_room(frame.shape(), Medium::bytes_per_cell(problem) + extra_bytes);
  return {problem, frame, team};
}

void require_room(const Shape& shape, double extra_bytes) {
  constexpr double levels_and_answer = 27;
  double cells = 1;
  for (const Index extent : shape) cells *= static_cast<double>(extent);
  require_memory(cells * (levels_and_answer + extra_bytes), shape);
  if (*std::max_element(shape.begin(), shape.end()) > Index{1} << 30) {
    throw TooLargeError("shape is " + to_string(shape) + ", and the limit is 2^30 cells along an axis");
  }
}

namespace {

SealedRegions find_sealed(const Medium& medium, Setup& setup) {
  const auto timer = setup.time(0, "find regions");
  return {medium, setup.team};
}

}  // namespace

GridSolver::GridSolver(Medium medium, Scheme chosen, Setup& setup, std::optional<SealedRegions> sealed)
    : scheme(std::move(chosen)),
      team_(setup.team),
      medium_(std::move(medium)),
      sealed_(sealed ? std::move(*sealed) : find_sealed(medium_, setup)),
      hierarchy_(Hierarchy::build(medium_, scheme.needs_grid(), team_,
                                  [&](int level) { return setup.time(level, "set-up"); })),
      setup_profile_(setup.profile),
      setup_seconds_(setup.stopwatch.seconds()) {}

Report GridSolver::solve(Iterate u, const Sources& sources, const SolveOptions& options, const Energy* energy) {
  const Stopwatch stopwatch;
  Profile profile = setup_profile_;
  const RightSide b(medium_, sealed_, sources, options.imbalance);
  GridSystem system(*hierarchy_.finest, sealed_, b, u, energy, profile);

  // The residual from zero is the right side. An energy has no use for its norm, and saves that pass.
  const bool from_guess = b.guess() && energy != nullptr;
  const TrueNorms first = system.begin(from_guess ? *b.guess() : FieldRows{});
  Report report{.history = {0}, .profile = {}};
  if (first.residual > 0) {
    const auto restart = [&] {
      const TrueNorms norms = system.begin(b.guess().value_or(FieldRows{}));
      return b.guess() && !sealed_.regions().empty() ? system.recompute_residual(norms.residual) : norms;
    };
    const bool is_started = !b.guess() || (from_guess && sealed_.regions().empty());
    // At high contrast, rounding in the strong parts of the residual can hide what is wrong in the weak ones.
    Goal goal{first.residual, options.tol, 100 * options.tol, medium_.contrast > 1e6};
    if (energy != nullptr) {
      goal.residual = std::numeric_limits<double>::infinity();
      goal.error = std::sqrt(options.tol);
    }
    report = guarded_solve(scheme, {medium_, hierarchy_, system, restart, profile}, is_started ? first : restart(),
                           goal, options);
  } else if (b.guess()) {
    b.refuse_non_finite();
  }
  report.sealed_regions = std::ssize(sealed_.regions());
  report.removed_imbalance = b.removed_imbalance();
  report.setup_seconds = setup_seconds_;
  report.solve_seconds = stopwatch.seconds();
  report.profile = profile.timings();
  return report;
}

void GridSolver::copy_out(Iterate u, std::span<double> to) const {
  const Triple& n = medium_.n;
  const Triple strides = medium_.frame.c_order_strides();
  team_.share(n[0], n[1] * n[2], [&](Index begin, Index end) {
    for (Index k = begin; k < end; ++k) {
      for (Index j = 0; j < n[1]; ++j) {
        const double* row = u.row(k, j);
        for (Index x = 0; x < n[2]; ++x) to[k * strides[0] + j * strides[1] + x * strides[2]] = row[x];
      }
    }
  });
}

void check(const SolveOptions& options) {
  if (!(options.tol > 0 && options.tol < 1)) {
    throw std::invalid_argument("tol is " + format_number(options.tol) + "; it must lie between 0 and 1");
  }
  if (options.max_iterations.value_or(0) < 0) {
    throw std::invalid_argument("max_iterations is " + std::to_string(*options.max_iterations) +
                                "; it must be at least 0");
  }
}

}  // namespace multirung
