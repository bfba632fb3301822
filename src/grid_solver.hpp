// A medium with its hierarchy: what both the public solver and the physics are built on.
#pragma once

#include <multirung/solver.hpp>
#include <optional>
#include <span>

#include "grid/grid_system.hpp"
#include "grid/medium.hpp"
#include "grid/regions.hpp"
#include "methods/scheme.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {

/// The clock, threads and caller's monitor of one set-up.
struct Setup {
  Setup(int threads, const Monitor& on_progress) : team(threads), monitor(on_progress) {}

  /// Gives the caller a chance to cancel, and times the rest of the scope.
  [[nodiscard]] Profile::Scope time(int level, std::string_view operation);

  /// Refuses a grid that is too large before any of its arrays is read.
  Medium read(const Problem& problem, double extra_bytes = 0);

  Stopwatch stopwatch;
  Profile profile;
  Team team;
  const Monitor& monitor;
};

/// Throws TooLargeError unless a solve, with `extra_bytes` more for each cell, can fit in memory.
void require_room(const Shape& shape, double extra_bytes);

class GridSolver {
 public:
  /// Looks for sealed regions unless they are given.
  GridSolver(Medium medium, Scheme chosen, Setup& setup, std::optional<SealedRegions> sealed = {});

  /// With `energy`, `options.tol` bounds the relative error of that energy instead. A failure is only reported.
  Report solve(Iterate u, const Sources& sources, const SolveOptions& options, const Energy* energy = nullptr);

  /// Copies an iterate to a C-order array.
  void copy_out(Iterate u, std::span<double> to) const;

  [[nodiscard]] const Medium& medium() const { return medium_; }
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  [[nodiscard]] const SealedRegions& sealed() const { return sealed_; }

  /// It may be changed between solves, unless the new one needs a grid and the first did not.
  Scheme scheme;

 private:
  Team team_;
  Medium medium_;
  SealedRegions sealed_;
  Hierarchy hierarchy_;
  Profile setup_profile_;
  double setup_seconds_;
};

/// Throws std::invalid_argument for a tolerance or a count out of range.
void check(const SolveOptions& options);

}  // namespace multirung
