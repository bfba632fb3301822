#include "methods/guarded_solve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "iterate/conjugate_gradient.hpp"
#include "iterate/watched_run.hpp"
#include "multigrid/plain_cycles.hpp"

namespace multirung {
namespace {

/// Whether every level smooths, and passes on nearly all of the correction from below.
bool are_moderate(const CycleWeights& weights) {
  const auto smooths = [](const std::vector<float>& sweeps) {
    return std::ranges::all_of(sweeps, [](float omega) { return omega >= 0.5F && omega <= 2.2F; });
  };
  return std::ranges::all_of(weights, [&](const LevelWeights& level) {
    return std::abs(level.correction - 1) <= 0.2F && smooths(level.before) && smooths(level.after);
  });
}

bool are_shipped(const CycleWeights& weights) { return weights == Model().weights().cycle; }

class GuardedSolve {
 public:
  GuardedSolve(const Scheme& scheme, const Job& job, const Goal& goal, const SolveOptions& options)
      : scheme_(scheme),
        job_(job),
        goal_(goal),
        options_(options),
        limit_(options.max_iterations.value_or(std::numeric_limits<int>::max())),
        classical_(job.hierarchy, CycleWeights::classical(), job.profile) {}

  Report run(const TrueNorms& start, Report report) {
    report.history.push_back(start.residual / goal_.right_side_norm);
    if (!job_.hierarchy.is_definite) {
      if (!is_default())
        report.fallback = scheme_.subject() + " needs a definite problem, so minimal residuals were used";
      return run_indefinite(start, std::move(report));
    }
    report = run_definite(start, std::move(report));
    if (job_.indefinite == nullptr || report.succeeded() || report.iterations == limit_) return report;
    // The last level can miss a small pocket that c makes indefinite.
    return run_indefinite(job_.restart(), std::move(report));
  }

 private:
  [[nodiscard]] bool is_default() const { return scheme_.method == Scheme::Method::automatic; }

  [[nodiscard]] int limit_after(const Report& report, int usual) const {
    return options_.max_iterations.value_or(report.iterations + usual);
  }

  Report run_definite(TrueNorms start, Report blank) {
    const CycleWeights& weights = scheme_.model.weights().cycle;
    // A residual that falls as fast as plain cycles require vouches for moderate weights.
    const bool is_checked = std::isfinite(goal_.residual) && (are_shipped(weights) || are_moderate(weights));
    if (is_default() && is_checked && PlainCycles::suit(job_.medium, job_.hierarchy)) {
      blank = PlainCycles(job_.hierarchy, weights, job_.system, job_.profile)
                  .run(start, goal_, limit_, options_.monitor, std::move(blank));
      if (blank.succeeded()) return blank;
    }
    if (is_default() && weights == CycleWeights::classical()) return run_classical(start, std::move(blank));
    auto [ending, report] = is_default() ? run_cycle(start, std::move(blank)) : run_method(start);
    if (ending == Ending::done) return std::move(report);

    const bool is_lost =
        ending == Ending::diverged || (ending == Ending::stalled && report.history.back() > report.history.front());
    const TrueNorms from = is_lost ? job_.restart() : job_.system.recompute_residual(0);
    if (!is_lost) report.history.back() = from.residual / goal_.right_side_norm;
    const int taken = report.iterations;
    Report rest = run_classical(from, std::move(report));
    if (is_lost || rest.iterations > taken) {
      rest.fallback = scheme_.subject() + (ending == Ending::diverged ? " diverged" : " stalled") + " at iteration " +
                      std::to_string(taken) + ", and the classical cycle went on";
    }
    return rest;
  }

  Report run_classical(const TrueNorms& from, Report report) {
    const int limit = limit_after(report, usual_iteration_limit);
    return conjugate_gradient(job_.system, classical_, from, goal_, limit, options_.monitor, std::move(report));
  }

  Report run_indefinite(const TrueNorms& from, Report report) {
    const int limit = limit_after(report, usual_iteration_limit);
    return minimal_residual(job_.system, classical_, *job_.indefinite, from, goal_, limit, options_.monitor,
                            std::move(report));
  }

  /// The error's estimate comes from the cycle itself, and a foreign one may leave some modes untouched. So the
  /// classical cycle has the last word, unless moderate weights have brought the residual down as fast as a good cycle
  /// does.
  Attempt run_cycle(const TrueNorms& start, Report blank) {
    constexpr int longest_trial = 150;
    const CycleWeights& weights = scheme_.model.weights().cycle;
    Cycle cycle(job_.hierarchy, weights, job_.profile);
    Report report = conjugate_gradient(job_.system, cycle, start, goal_, std::min(limit_, longest_trial),
                                       options_.monitor, std::move(blank));
    if (!(report.residual < std::numeric_limits<double>::infinity())) return {Ending::diverged, std::move(report)};
    constexpr int quick = 20;
    const bool is_trusted =
        are_shipped(weights) || (are_moderate(weights) && std::isfinite(goal_.residual) && report.iterations <= quick);
    const bool is_over = report.succeeded() ? is_trusted : report.iterations == limit_;
    return {is_over ? Ending::done : Ending::stalled, std::move(report)};
  }

  Attempt run_method(const TrueNorms& start) {
    Method method(scheme_, job_, options_.monitor);
    const auto judge = [&](const TrueNorms& norms) {
      return conjugate_gradient(job_.system, classical_, norms, goal_, 0, {}, {.history = {0}, .profile = {}});
    };
    return watched_run(job_.system, [&] { return method.step(); }, start,
                       {goal_, limit_, method.patience(), options_.monitor, judge});
  }

  const Scheme& scheme_;
  const Job& job_;
  const Goal& goal_;
  const SolveOptions& options_;
  int limit_;
  Cycle classical_;
};

}  // namespace

Report guarded_solve(const Scheme& scheme, const Job& job, const TrueNorms& start, const Goal& goal,
                     const SolveOptions& options, Report report) {
  return GuardedSolve(scheme, job, goal, options).run(start, std::move(report));
}

}  // namespace multirung
