// What the trainers share.
#pragma once

#include <limits>
#include <multirung/learning.hpp>

#include "learn/paper_problems.hpp"
#include "methods/model_weights.hpp"

namespace multirung {

/// Keeps the best model, and tells the caller how far the training has come.
class Keeper {
 public:
  /// `record` is the line that says how a new model was trained.
  Keeper(const TrainOptions& options, const ModelWeights& start, std::string record)
      : options_(options), record_(std::move(record)), result_{Model(start)} {}

  void begin(int steps, double start_rate);
  /// Whether to judge the weights after the step that is being taken, if steps are many.
  [[nodiscard]] bool is_time_to_judge() const;
  void offer(ModelWeights weights, double rate);
  /// Counts a step.
  void step();
  /// Gives the caller a chance to cancel.
  void report(bool improved = false) const;
  Training finish();

 private:
  const TrainOptions& options_;
  std::string record_;
  Training result_;
  int planned_ = 0;
  bool improved_ = false;
  Stopwatch stopwatch_;
};

/// The options have been checked. Without `start` the weights are fresh ones.
Training train_cycle(std::span<const Example> examples, const TrainOptions& options, const std::string& record);
Training train_network(std::span<const Example> examples, const TrainOptions& options, const std::string& record,
                       const Equation& equation = {});

}  // namespace multirung
