#include "methods/guarded_solve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "iterate/conjugate_gradient.hpp"
#include "iterate/watched_run.hpp"

namespace multirung {
namespace {

constexpr int usual_limit = 1000;

/// Whether every level smooths, and passes on nearly all of the correction from below.
bool are_moderate(const CycleWeights& weights) {
  const auto smooths = [](const std::vector<float>& sweeps) {
    return std::all_of(sweeps.begin(), sweeps.end(), [](float omega) { return omega >= 0.5F && omega <= 2.2F; });
  };
  return std::all_of(weights.begin(), weights.end(), [&](const LevelWeights& level) {
    return std::abs(level.correction - 1) <= 0.2F && smooths(level.before) && smooths(level.after);
  });
}

class GuardedSolve {
 public:
  GuardedSolve(const Scheme& scheme, const Job& job, const Goal& goal, const SolveOptions& options)
      : scheme_(scheme),
        job_(job),
        goal_(goal),
        options_(options),
        limit_(options.max_iterations.value_or(std::numeric_limits<int>::max())),
        classical_(job.hierarchy, CycleWeights::classical(), job.profile) {}

  Report run(const TrueNorms& start) {
    const bool is_default = scheme_.method == Scheme::Method::automatic;
    if (is_default && scheme_.model.weights().cycle == CycleWeights::classical()) return run_classical(start, limit_);
    auto [ending, report] = is_default ? run_cycle(start) : run_method(start);
    if (ending == Ending::done) return report;

    const bool is_lost =
        ending == Ending::diverged || (ending == Ending::stalled && report.history.back() > report.history.front());
    const TrueNorms from = is_lost ? job_.restart() : job_.system.recompute_residual(0);
    Report rest = run_classical(from, limit_ - report.iterations);
    if (is_lost || rest.iterations > 0) {
      rest.fallback = scheme_.subject() + (ending == Ending::diverged ? " diverged" : " stalled") + " at iteration " +
                      std::to_string(report.iterations) + ", and the classical cycle went on";
    }
    if (!is_lost) report.history.back() = rest.history.front();
    report.history.insert(report.history.end(), rest.history.begin() + 1, rest.history.end());
    rest.history = std::move(report.history);
    rest.iterations += report.iterations;
    return rest;
  }

 private:
  Report run_classical(const TrueNorms& from, int limit) {
    return conjugate_gradient(job_.system, classical_, from, goal_,
                              options_.max_iterations ? limit : std::min(limit, usual_limit), options_.monitor);
  }

  /// The error's estimate comes from the cycle itself, and a foreign one may leave some modes untouched. So the
  /// classical cycle has the last word, unless moderate weights have brought the residual down as fast as a good cycle
  /// does.
  Attempt run_cycle(const TrueNorms& start) {
    constexpr int longest_trial = 150;
    const CycleWeights& weights = scheme_.model.weights().cycle;
    Cycle cycle(job_.hierarchy, weights, job_.profile);
    Report report =
        conjugate_gradient(job_.system, cycle, start, goal_, std::min(limit_, longest_trial), options_.monitor);
    if (!(report.residual < std::numeric_limits<double>::infinity())) return {Ending::diverged, std::move(report)};
    constexpr int quick = 20;
    const bool is_trusted = weights == Model().weights().cycle ||
                            (are_moderate(weights) && std::isfinite(goal_.residual) && report.iterations <= quick);
    const bool is_over = report.succeeded() ? is_trusted : report.iterations == limit_;
    return {is_over ? Ending::done : Ending::stalled, std::move(report)};
  }

  Attempt run_method(const TrueNorms& start) {
    Method method(scheme_, job_, options_.monitor);
    const auto judge = [&](const TrueNorms& norms) {
      return conjugate_gradient(job_.system, classical_, norms, goal_, 0, {});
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
                     const SolveOptions& options) {
  return GuardedSolve(scheme, job, goal, options).run(start);
}

}  // namespace multirung
