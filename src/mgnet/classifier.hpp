// Training and prediction. LibTorch does the work, in torch/, and none of its types show here.
#pragma once

#include <functional>

#include "mgnet/model.hpp"
#include "mgnet/scores.hpp"

namespace multirung::mgnet {

/// Sets LibTorch up for this process, with 0 threads for all cores. The device is "cpu", "cuda" or "cuda:N". Without
/// one, it is a GPU if LibTorch finds any. Returns its name.
std::string prepare_device(const std::optional<std::string>& device, int threads);

Index count_parameters(const Architecture& architecture, const io::Extents& shape, Index classes);

/// It sees how far a run has come, and decides when to save.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Asked between batches.
  virtual bool wants_checkpoint(Index step, Index steps) = 0;
  virtual void save(const Model& checkpoint) = 0;
  /// It is the last of the model's history.
  virtual void end_epoch(const Model& model) = 0;
};

/// The loss is no longer finite.
struct Divergence : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Training {
  Model model;
  Index training_samples = 0;
  /// Of the finished model on the samples that were held out, if any were.
  std::optional<Scores> validation{};
  /// The time of this call's steps, epoch by epoch, and how much of it all went into making batches.
  std::vector<double> epoch_seconds{};
  double batch_seconds = 0;
};

/// Takes an untrained model or a checkpoint to the end of its recipe. On one device with one number of threads, the
/// weights are the same bit for bit, wherever the run was interrupted.
Training train(Model model, const io::Dataset& data, const std::string& device, Observer& observer);

/// `on_batch` is told how many samples are done.
Predictions predict(const Model& model, const io::Dataset& data, const std::string& device,
                    const std::function<void(Index)>& on_batch);

}  // namespace multirung::mgnet
