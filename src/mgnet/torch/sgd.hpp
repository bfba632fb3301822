// Stochastic gradient descent with momentum and weight decay, as torch.optim.SGD has it.
#pragma once

#include "mgnet/recipe.hpp"
#include "mgnet/torch/network.hpp"

namespace multirung::mgnet {

class Sgd {
 public:
  /// The source gives each parameter's momentum, by the name of `momenta`.
  Sgd(const NamedTensors& parameters, const Recipe& recipe, const WeightSource& source);

  /// Uses up the gradients. Each operation covers all the parameters, in a few launches on a GPU.
  void step(double rate);

  [[nodiscard]] const NamedTensors& momenta() const { return momenta_; }

 private:
  Recipe recipe_;
  /// Each parameter and its momentum.
  std::vector<std::pair<Tensor, Tensor>> pairs_;
  NamedTensors momenta_;
};

}  // namespace multirung::mgnet
