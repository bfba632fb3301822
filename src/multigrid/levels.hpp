// The two kinds of level that a cycle runs through.
#pragma once

#include <multirung/solver.hpp>
#include <optional>

#include "grid/coefficients.hpp"
#include "multigrid/aggregation.hpp"
#include "multigrid/passes.hpp"
#include "multigrid/weights.hpp"
#include "sparse/graph.hpp"

namespace multirung {

class Level {
 public:
  virtual ~Level() = default;

  /// Takes f from the level above, and sets u = 0.
  virtual void enter() {}
  /// Smooths, and leaves the residual for the level below.
  virtual void descend() = 0;
  /// Adds the correction that the level below left, and smooths.
  virtual void ascend() = 0;
  /// Leaves u for the level above.
  virtual void leave() {}

  /// How many cycles on this level make one correction of the level above.
  [[nodiscard]] virtual int repeats() const { return 1; }
  /// The shape is in the library's order of axes.
  [[nodiscard]] virtual LevelInfo info() const = 0;
};

/// Grid levels pass residuals and corrections straight into each other's vectors, and are never repeated.
class GridLevel final : public Level {
 public:
  /// The finest level also holds the outer iteration's step, as `spare`.
  GridLevel(GridOperator A, LevelWeights weights, bool is_finest);

  void connect(const Blocks& blocks, const GridLevel& below);
  /// Returns the buffer through which a graph below takes the residual and gives the correction.
  const Buffer<float>& connect(const Blocks& blocks, Pieces pieces);

  void descend() override;
  void ascend() override;
  [[nodiscard]] LevelInfo info() const override;

  [[nodiscard]] GridOperator& A() { return A_; }
  [[nodiscard]] LevelVectors vectors() const { return {storage_.data(), &storage_[A_.layout().size]}; }
  [[nodiscard]] float* spare() const { return &storage_[2 * A_.layout().size]; }

 private:
  const GridCyclePasses& passes_ = dispatch<GridCyclePasses>();
  GridOperator A_;
  LevelWeights weights_;
  Buffer<float> storage_;
  std::optional<Transfer> transfer_;
  std::optional<Pieces> pieces_;
  Buffer<float> exchange_;
};

class GraphLevel final : public Level {
 public:
  /// `above` is the buffer that the members lie in. Its last entry belongs to no node.
  GraphLevel(const Aggregation& aggregation, const Buffer<float>& above, LevelWeights weights, int repeats,
             const Team& team);

  /// Renames the members of the level below, from this level's nodes to its rows, and returns the buffer they lie in.
  const Buffer<float>& connect(Aggregation& below);

  void enter() override;
  void descend() override;
  void ascend() override;
  void leave() override;
  [[nodiscard]] int repeats() const override { return repeats_; }
  [[nodiscard]] LevelInfo info() const override;

 private:
  void relax(Index colour, float omega) const;
  /// Shares slices [begin, end) among the threads.
  void for_slices(Index begin, Index end, FunctionRef<void(Index, Index)> job) const;
  [[nodiscard]] LevelVectors vectors() const { return {storage_.data(), &storage_[A_.size()]}; }

  const GraphPasses& passes_ = dispatch<GraphPasses>();
  Team team_;
  Graph A_;
  Index unknowns_;
  LevelWeights weights_;
  int repeats_;
  SlicedLists members_;
  const Buffer<float>& above_;
  Buffer<float> storage_;
  Buffer<float> exchange_;
};

}  // namespace multirung
