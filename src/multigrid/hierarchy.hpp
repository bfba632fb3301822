// The levels under a grid, and the cycle through them.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "grid/finest.hpp"
#include "grid/medium.hpp"
#include "iterate/profile.hpp"
#include "iterate/system.hpp"
#include "multigrid/level.hpp"
#include "multigrid/weights.hpp"

namespace multirung {

class GridLevel;
struct Network;

/// Levels are grids for as long as whole blocks make good unknowns, and graphs from there on.
struct Hierarchy {
  struct Needs {
    /// Without it, the finest level of a mostly void medium is a graph.
    bool finest_grid = false;
    /// With waves: whether to solve directly on the first level where that can be afforded.
    bool early_end = false;
  };

  /// `pause` is called often, and may throw.
  static Hierarchy build(const Medium& medium, Needs needs, Profile& profile, FunctionRef<void()> pause);

  /// For a network that comes from no grid. Its finest level is a `FinestGraphLevel`.
  static Hierarchy build(Network network, const Team& team, Profile& profile, FunctionRef<void()> pause);

  /// Their shapes are in the library's order of axes.
  [[nodiscard]] std::vector<LevelInfo> list() const;

  std::vector<std::unique_ptr<Level>> levels;
  Finest* finest = nullptr;
  GridLevel* finest_grid = nullptr;
  /// Whether A is positive semi-definite, with a margin if c is negative anywhere.
  bool is_definite = true;
  /// Whether `early_end` would change anything.
  bool could_end_sooner = false;

  /// A GPU's launches for the levels below the finest, which it replays as one.
  struct Recording {
    CycleWeights weights;
    std::function<void()> replay;
  };

  Ranks ranks;
  Device* device = nullptr;
  /// A level that is solved directly needs the host, and cannot be recorded.
  bool has_direct_level = false;
  mutable std::vector<Recording> recordings;
};

class Cycle final : public Correction {
 public:
  Cycle(const Hierarchy& hierarchy, const CycleWeights& weights, Profile& profile)
      : hierarchy_(hierarchy), weights_(weights), profile_(profile) {}

  void apply() override;
  /// Turns the residual that a level has left into its correction.
  void solve_below(int depth);

 private:
  void solve_on(int depth);
  /// So that the profile charges a GPU's work to the operation that queued it.
  void wait() const;

  const Hierarchy& hierarchy_;
  const CycleWeights& weights_;
  Profile& profile_;
};

}  // namespace multirung
