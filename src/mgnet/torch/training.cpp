#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/scalar_tensor.h>

#include <chrono>
#include <cmath>

#include "mgnet/torch/runtime.hpp"
#include "mgnet/torch/sgd.hpp"
#include "mgnet/torch/weights.hpp"

namespace multirung::mgnet {
namespace {

/// Adds the time that it lives to a total.
class Stopwatch {
 public:
  explicit Stopwatch(double& total) : total_(total) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { total_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  double& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

class Trainer {
 public:
  Trainer(Model start, const io::Dataset& data, at::Device device, Observer& observer)
      : model_(std::move(start)),
        observer_(observer),
        labels_(class_indices(model_, data.labels)),
        parts_(hold_out(labels_, model_.recipe)),
        batch_(std::min(model_.recipe.batch, std::ssize(parts_.training))),
        steps_an_epoch_(std::ssize(parts_.training) / batch_),
        network_(model_.architecture, model_.shape, std::ssize(model_.classes), weights_of(model_, device)),
        sgd_(network_.parameters(), model_.recipe, weights_of(model_, device)),
        normalisation_(measure(data, parts_.training)),
        batches_(data, normalisation_, model_.recipe, device),
        open_loss_(at::scalar_tensor(model_.open_loss, at::device(device).dtype(at::kFloat))) {
    check_progress(model_, steps_an_epoch_);
    model_.arrays.clear();
  }

  Training run() && {
    while (!model_.is_finished()) {
      finish_steps_of(std::ssize(model_.history));
      close_epoch();
    }
    // No loss has seen the last step's weights, and there may be no validation set to try them on.
    classify(model_, network_, batches_, std::span(parts_.training).first(batch_), [](Index) {});
    result_.model = snapshot();
    result_.training_samples = std::ssize(parts_.training);
    return std::move(result_);
  }

 private:
  /// The samples that do not fill a last batch are left out, and they are others in each epoch.
  void finish_steps_of(Index epoch) {
    const Stopwatch watch(result_.epoch_seconds.emplace_back());
    const auto [draws, targets] = plan(epoch);
    for (Index step = model_.steps - epoch * steps_an_epoch_; step < steps_an_epoch_; ++step) {
      const auto part = [&](const Tensor& list) { return list.narrow(0, step * batch_, batch_); };
      const Tensor loss = at::cross_entropy_loss(network_.logits(batch_of(part(draws))), part(targets));
      loss.backward();
      sgd_.step(learning_rate(model_.recipe, model_.steps, steps_an_epoch_));
      open_loss_.add_(loss.detach());
      ++model_.steps;
      offer_checkpoint();
    }
    fetch_loss();
  }

  /// The epoch's draws, and their labels.
  std::pair<Tensor, Tensor> plan(Index epoch) {
    const Stopwatch watch(result_.batch_seconds);
    const Tensor draws = batches_.list(draw_epoch(parts_.training, model_.recipe, epoch));
    return {draws, batches_.list(labels_).index_select(0, draws.select(1, 0)).to(open_loss_.device())};
  }

  Tensor batch_of(const Tensor& draws) {
    const Stopwatch watch(result_.batch_seconds);
    return batches_.altered(draws);
  }

  void close_epoch() {
    const Predictions predictions =
        classify(model_, network_, batches_, parts_.validation, [&](Index) { offer_checkpoint(); });
    std::vector<Index> truth;
    truth.reserve(parts_.validation.size());
    for (const Index sample : parts_.validation) truth.push_back(labels_[sample]);
    model_.history.push_back({model_.open_loss / static_cast<double>(steps_an_epoch_), accuracy(predictions, truth)});
    if (model_.is_finished() && !truth.empty()) result_.validation = score(predictions, truth);
    open_loss_.zero_();
    observer_.end_epoch(model_);
  }

  /// It waits for the device, so it is done only for an epoch or a checkpoint.
  void fetch_loss() {
    model_.open_loss = open_loss_.item<double>();
    if (!std::isfinite(model_.open_loss)) {
      throw Divergence("the loss is not finite in epoch " + std::to_string(model_.history.size() + 1));
    }
  }

  Model snapshot() {
    fetch_loss();
    Model model = model_;
    store(network_.parameters(), model);
    store(network_.statistics(), model);
    store(normalisation_, model);
    if (!model.is_finished()) store(sgd_.momenta(), model);
    return model;
  }

  void offer_checkpoint() {
    if (observer_.wants_checkpoint(model_.steps, model_.recipe.epochs * steps_an_epoch_)) observer_.save(snapshot());
  }

  Model model_;
  Observer& observer_;
  std::vector<Index> labels_;
  Partition parts_;
  Index batch_;
  Index steps_an_epoch_;
  Network network_;
  Sgd sgd_;
  Normalisation normalisation_;
  Batches batches_;
  Tensor open_loss_;
  Training result_;
};

}  // namespace

Training train(Model model, const io::Dataset& data, const std::string& device, Observer& observer) {
  return with_plain_errors([&] {
    const Index batch_on_host = at::Device(device).is_cpu() ? std::min(model.recipe.batch, data.size()) : 0;
    check_memory(model, count_parameters(model.architecture, model.shape, std::ssize(model.classes)), batch_on_host);
    return Trainer(std::move(model), data, device, observer).run();
  });
}

}  // namespace multirung::mgnet
