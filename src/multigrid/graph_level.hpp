// Levels that are graphs.
#pragma once

#include <optional>

#include "graph/aggregation.hpp"
#include "graph/graph.hpp"
#include "grid/finest.hpp"
#include "grid/packing.hpp"
#include "multigrid/direct_solve.hpp"
#include "multigrid/level.hpp"
#include "multigrid/passes.hpp"

namespace multirung {

class GraphLevel : public Level {
 public:
  /// Renames the members of the level below, from this level's nodes to its rows, and returns the buffer they lie in.
  const Buffer<float>& connect(Aggregation& below);

  /// Makes this the last level.
  const DirectSolve& factorise(const Network& network, const Team& all, FunctionRef<void()> pause) {
    return direct_.emplace(network, A_, all, pause);
  }

  void descend(const LevelWeights& weights) override;
  void ascend(const LevelWeights& weights) override;
  [[nodiscard]] LevelInfo info() const override;

 protected:
  /// `holders` is the team of `all`, among the ranks that have nodes of it.
  GraphLevel(const Network& network, const Team& all, const Team& holders);

  /// Finds the products of r with z and, if it is given, p. Leaves their sums in the first or second slot of the array
  /// that it returns, which is the team's, and A z in `product()`.
  const Sums* measure_into(int slot, float* z, const float* p) const;

  [[nodiscard]] bool has_below() const { return has_below_; }
  [[nodiscard]] bool is_direct() const { return direct_.has_value(); }
  [[nodiscard]] const Graph& graph() const { return A_; }
  [[nodiscard]] const Algebra& on_vectors() const { return algebra_; }
  [[nodiscard]] const Team& team() const { return algebra_.team; }
  [[nodiscard]] const GraphPasses& passes() const { return dispatch<GraphPasses>(team()); }
  [[nodiscard]] LevelVectors vectors() const { return {storage_.data(), &storage_[A_.size()]}; }
  [[nodiscard]] float* step() const { return &storage_[2 * A_.size() + A_.ghost_room]; }
  [[nodiscard]] const float* product() const { return exchange_.data(); }

 private:
  void relax(float omega, Index colour) const;

  Graph A_;
  Index all_nodes_;
  Algebra algebra_;
  Buffer<float> storage_;
  Buffer<float> exchange_;
  Buffer<Sums> measured_;
  bool has_below_ = false;
  std::optional<DirectSolve> direct_;
};

/// A coarse graph runs one or two steps of conjugate gradients round its cycle: Notay's K-cycle. Ragged pieces make
/// poor coarse unknowns, by a factor that no formula gives, and the steps find it. A linear cycle must do without.
class CoarseGraphLevel final : public GraphLevel {
 public:
  /// `above` is the buffer that the members lie in. Its last entry belongs to no node. If the network has been
  /// gathered, the members are those of this rank's nodes before that.
  CoarseGraphLevel(const Aggregation& aggregation, std::optional<Halo> to_gathered, const Buffer<float>& above,
                   int repeats, const Team& all, const Team& holders);

  void enter() override;
  void take_step(const LevelWeights& weights, int repeat) override;
  [[nodiscard]] int repeats() const override { return takes_steps() ? repeats_ : 1; }

 private:
  [[nodiscard]] bool takes_steps() const { return has_energy && !is_direct(); }
  void take_fixed_step(bool is_first, bool is_last) const;
  void leave(const float* correction) const;

  int repeats_;
  SlicedLists members_;
  std::optional<Halo> to_gathered_;
  Buffer<float> ungathered_;
  const Buffer<float>& above_;
};

/// A graph on which an outer iteration runs, with f as its r and u as its z.
class FinestGraphLevel : public GraphLevel {
 public:
  FinestGraphLevel(const Network& network, const Team& team) : GraphLevel(network, team, team) {}

  using GraphLevel::graph;
  using GraphLevel::step;
  using GraphLevel::vectors;

  [[nodiscard]] Products products(bool with_step) const;
  /// p = a z + b p;  r -= A p. The caller adds p to u.
  Step step_residual(float a, float b) const;
};

/// The finest level of a mostly void grid.
class PackedLevel final : public FinestGraphLevel, public Finest {
 public:
  PackedLevel(Packing packing, const Network& network);

  TrueNorms true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) override;
  Products measure(bool with_step) override { return products(with_step); }
  Step advance(float a, float b, Iterate u, double unit) override;
  [[nodiscard]] Algebra algebra() const override { return on_vectors(); }
  [[nodiscard]] OpenVectors open_vectors() const override { return {vectors().f, vectors().u}; }
  void negated_product() override;
  void add(double weight, const float* direction, Iterate u) override;

 private:
  Packing packing_;
};

}  // namespace multirung
