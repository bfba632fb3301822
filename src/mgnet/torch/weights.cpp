#include "mgnet/torch/weights.hpp"

#include <ATen/ops/empty.h>

#include "learn/random.hpp"

namespace multirung::mgnet {

WeightSource weights_of(const Model& model, at::Device device) {
  return [&model, device, random = Random(model.recipe.seed)](const WeightRequest& request) mutable {
    const io::Array* stored = model.arrays.empty() ? nullptr : &model.array(request.name, request.extents);
    const Tensor weight = at::empty(request.extents, at::kFloat);
    const std::span values(weight.data_ptr<float>(), weight.numel());
    if (stored == nullptr) {
      for (float& value : values) value = static_cast<float>(random.between(request.low, request.high));
    } else {
      std::memcpy(values.data(), stored->bytes.data(), values.size_bytes());
    }
    // Convolutions are fastest with the channels last, and a kernel's layout decides that of its result.
    const auto layout = weight.dim() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
    return weight.to(device, at::kFloat, false, true, layout);
  };
}

void store(const NamedTensors& tensors, Model& model) {
  for (const auto& [name, tensor] : tensors) {
    const Tensor plain = tensor.detach().cpu().contiguous();
    model.set_array(name, plain.sizes().vec(), plain.data_ptr<float>());
  }
}

}  // namespace multirung::mgnet
