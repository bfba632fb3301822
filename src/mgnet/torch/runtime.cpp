#include "mgnet/torch/runtime.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <torch/cuda.h>

#include <numeric>

#include "backend/team.hpp"
#include "mgnet/torch/weights.hpp"

namespace multirung::mgnet {

std::string prepare_device(const std::optional<std::string>& device, int threads) {
  return with_plain_errors([&] {
    at::set_num_threads(Team(threads).size());
    at::globalContext().setDeterministicCuDNN(true);
    if (device == "cpu") return *device;
    const std::size_t gpus = torch::cuda::device_count();
    if (!device) return std::string(gpus > 0 ? "cuda" : "cpu");
    for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
      if (device == "cuda" || device == "cuda:" + std::to_string(gpu)) return *device;
    }
    throw std::invalid_argument("there is no device '" + *device + "'; use cpu, cuda or cuda:N. This LibTorch finds " +
                                std::to_string(gpus) + " GPUs");
  });
}

Index count_parameters(const Architecture& architecture, const io::Extents& shape, Index classes) {
  const Network without_memory(architecture, shape, classes,
                               [](const WeightRequest& request) { return at::empty(request.extents, at::kMeta); });
  Index count = 0;
  for (const auto& [name, parameter] : without_memory.parameters()) count += parameter.numel();
  return count;
}

Predictions classify(const Model& model, const Network& network, const Batches& batches, std::span<const Index> samples,
                     const std::function<void(Index)>& on_batch) {
  const at::NoGradGuard unrecorded;
  const Tensor listed = batches.list(samples);
  const Index count = std::ssize(samples);
  const Tensor logits = at::empty({count, std::ssize(model.classes)}, network.parameters().begin()->second.options());
  for (Index done = 0; done < count; done += model.recipe.batch) {
    on_batch(done);
    const Index end = done + model.recipe.batch;
    logits.slice(0, done, end).copy_(network.logits(batches.plain(listed.slice(0, done, end))));
  }
  const Tensor on_host = logits.cpu();
  if (!on_host.isfinite().all().item<bool>()) throw Divergence("the network's outputs are not finite");
  return {std::span(on_host.data_ptr<float>(), on_host.numel()), std::ssize(model.classes)};
}

Predictions predict(const Model& model, const io::Dataset& data, const std::string& device,
                    const std::function<void(Index)>& on_batch) {
  return with_plain_errors([&] {
    // A GPU would round to ten bits in convolutions. That suits training, but answers should not depend on the device.
    at::globalContext().setAllowTF32CuDNN(false);
    const Network network(model.architecture, model.shape, std::ssize(model.classes), weights_of(model, device));
    std::vector<Index> all(data.size());
    std::ranges::iota(all, 0);
    return classify(model, network, Batches(data, normalisation_of(model), model.recipe, device), all, on_batch);
  });
}

}  // namespace multirung::mgnet
