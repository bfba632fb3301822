// Runs an iteration that may diverge, and that cannot judge its own error.
#pragma once

#include <multirung/solver.hpp>

#include "backend/function_ref.hpp"
#include "iterate/stopping.hpp"

namespace multirung {

enum class Ending { done, out_of_iterations, stalled, diverged };

struct Attempt {
  Ending ending;
  /// Only the history and the count, unless it is done.
  Report report;
};

struct Watch {
  Goal goal;
  int max_iterations;
  /// A residual that has not halved in so many steps has stalled.
  double patience;
  const Monitor& monitor;
  /// The verdict on the iterate that has these norms, by a correction that can be trusted.
  FunctionRef<Report(const TrueNorms&)> judge;
};

Attempt watched_run(System& system, FunctionRef<Step()> step, const TrueNorms& start, const Watch& watch);

}  // namespace multirung
