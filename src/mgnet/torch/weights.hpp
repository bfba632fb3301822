// Weights between a model's arrays and a device's tensors.
#pragma once

#include "mgnet/model.hpp"
#include "mgnet/torch/network.hpp"

namespace multirung::mgnet {

/// Those of the model, or before any training, random ones from its seed. Refuses a weight that is missing, or has
/// another shape. The model must outlive the source.
WeightSource weights_of(const Model& model, at::Device device);

/// Copies each tensor into the model's arrays.
void store(const NamedTensors& tensors, Model& model);

}  // namespace multirung::mgnet
