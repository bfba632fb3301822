// A level that is a grid.
#pragma once

#include <optional>

#include "grid/passes.hpp"
#include "multigrid/grid_aggregation.hpp"
#include "multigrid/level.hpp"
#include "multigrid/passes.hpp"

namespace multirung {

/// Grid levels pass residuals and corrections straight into each other's vectors, in a V-cycle.
class GridLevel final : public Level, public Finest {
 public:
  /// Only the finest level has room for the outer iteration's step.
  GridLevel(GridOperator A, bool is_finest);

  void connect(const Blocks& blocks, const GridLevel& below);
  /// Takes the layers of a graph below. Returns the buffer through which that takes the residual and gives the
  /// correction.
  const Buffer<float>& connect(CoarseGrid coarse, PieceGraph& graph);

  void descend(const LevelWeights& weights) override;
  void ascend(const LevelWeights& weights) override;
  /// The sweeps of the way down, and nothing else.
  void smooth(const LevelWeights& weights);
  [[nodiscard]] LevelInfo info() const override;

  // For `PlainCycles`. The level's z is a step that u lacks until the next true residual.
  [[nodiscard]] bool has_grid_below() const { return transfer_ && !transfer_->is_split(); }
  void begin_turns(const LevelWeights& weights, double unit);
  /// The step's norm is that of the coarse correction, which counts in `unit_below`.
  Step turn(const LevelWeights& weights, double unit_below, double unit);
  void forget_turns() { owed_ = {}; }

  TrueNorms true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) override;
  void settle(Iterate u) override;
  Products measure(bool with_step) override;
  Step advance(float a, float b, Iterate u, double unit) override;
  [[nodiscard]] Algebra algebra() const override { return {A_.team(), A_.layout().size}; }
  [[nodiscard]] OpenVectors open_vectors() const override { return {vectors().f, vectors().u}; }
  void negated_product() override;
  void add(double weight, const float* direction, Iterate u) override;

  [[nodiscard]] GridOperator& grid_operator() { return A_; }
  [[nodiscard]] LevelVectors vectors() const { return {storage_.data(), &storage_[A_.layout().size]}; }

 private:
  void go_up(const LevelWeights& weights, const Transfer* transfer);
  [[nodiscard]] WorkVectors work() const { return {vectors().f, vectors().u, &storage_[2 * A_.layout().size]}; }

  GridOperator A_;
  float most_omega_;
  Buffer<float> storage_;
  bool is_finest_;
  std::optional<Transfer> transfer_;
  Buffer<std::int32_t> piece_words_;
  Buffer<Index> first_layer_;
  Buffer<float> exchange_;

  /// The way up measures them in passing.
  std::optional<Products> products_;
  bool has_step_ = false;
  /// Conjugate gradients update u at every second step, which halves its traffic.
  Owed owed_;
};

}  // namespace multirung
