// A medium with its hierarchy: what both the public solver and the physics are built on.
#pragma once

#include <multirung/solver.hpp>
#include <optional>
#include <span>

#include "grid/grid_system.hpp"
#include "grid/medium.hpp"
#include "grid/regions.hpp"
#include "grid/side_reader.hpp"
#include "iterate/minimal_residual.hpp"
#include "methods/scheme.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {

/// The clock, team and caller's monitor of one set-up.
struct Setup {
  Setup(Team workers, const Monitor& on_progress) : team(std::move(workers)), monitor(on_progress) {}

  /// Gives the caller a chance to cancel.
  void pause() const;
  /// Pauses, and times the rest of the scope.
  [[nodiscard]] Profile::Scope time(int level, std::string_view operation);

  /// Refuses a grid that is too large before any of its arrays is read.
  Medium read(const Problem& problem, double extra_bytes = 0);

  Stopwatch stopwatch;
  Profile profile;
  Team team;
  const Monitor& monitor;
};

/// Throws TooLargeError unless a solve, with `extra_bytes` more for each cell, can fit in the team's memory.
void require_room(const Shape& shape, double extra_bytes, const Team& team);

/// What the library's own callers may ask of a solve.
struct Terms {
  /// With an energy, the tolerance bounds the relative error of that instead.
  const Energy* energy = nullptr;
  /// Unless it is driven, the sides' values count as 0.
  bool is_driven = true;
  /// If not 0, the residual must also fall to this share of the guess's, however good that is.
  double least_fall = 0;
  /// Multiplies the bound on the residual, and leaves that on the error.
  double residual_allowance = 1;
};

class GridSolver {
 public:
  /// Looks for sealed regions unless they are given.
  GridSolver(Medium medium, Scheme chosen, Setup& setup, std::optional<SealedRegions> sealed = {});

  /// u is the team's. A failure is only reported. `recycled` lends its memory to the result.
  Report solve(Iterate u, const Sources& sources, const SolveOptions& options, const Terms& terms = {},
               Report recycled = {});

  /// The same, after checking the options, into a C-order array, the team's or the host's, that the sources may view.
  Report solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options, Report recycled = {});

  /// One symmetric cycle on r, into such an array.
  void precondition(const Field& r, std::span<double> z);

  /// Takes the problem's side values, unless its sides would change A. Returns whether it did.
  bool replace_side_values(const Problem& problem) { return multirung::replace_side_values(medium_, problem); }

  /// Copies an iterate to a C-order array.
  void copy_out(Iterate u, std::span<double> to) const { multirung::copy_out(u, medium_.frame, team(), to); }

  [[nodiscard]] const Team& team() const { return medium_.team(); }
  [[nodiscard]] const Medium& medium() const { return medium_; }
  [[nodiscard]] const Hierarchy& hierarchy() const { return hierarchy_; }
  [[nodiscard]] const SealedRegions& sealed() const { return sealed_; }

  /// It may be changed between solves, unless the new one needs a grid and the first did not.
  Scheme scheme;

 private:
  void prepare_for_waves(const Waves& waves, Setup& setup);
  /// Has `work` write to the array itself if it can, and else to a copy.
  void write_to(std::span<double> u, const Sources& sources, FunctionRef<void(Iterate)> work) const;

  Medium medium_;
  SealedRegions sealed_;
  Hierarchy hierarchy_;
  std::optional<Indefinite> indefinite_;
  std::string warning_;
  Profile setup_profile_;
  double setup_seconds_ = 0;
  Profile profile_;  ///< Of the latest solve.
};

/// Throws std::invalid_argument for a tolerance or a count out of range.
void check(const SolveOptions& options);

}  // namespace multirung
