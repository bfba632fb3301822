#include "mgnet/torch/sgd.hpp"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_add.h>
#include <ATen/ops/_foreach_mul.h>

namespace multirung::mgnet {

Sgd::Sgd(const NamedTensors& parameters, const Recipe& recipe, const WeightSource& source) : recipe_(recipe) {
  for (const auto& [name, parameter] : parameters) {
    const WeightRequest request{"momentum." + name, parameter.sizes().vec()};
    pairs_.emplace_back(parameter, momenta_[request.name] = source(request));
  }
}

void Sgd::step(double rate) {
  const at::NoGradGuard unrecorded;
  std::vector<Tensor> w;
  std::vector<Tensor> g;
  std::vector<Tensor> m;
  for (const auto& [parameter, its_momentum] : pairs_) {
    if (!parameter.grad().defined()) continue;  // MgNet has no use for the A of a last level with one step.
    w.push_back(parameter);
    g.push_back(std::exchange(parameter.mutable_grad(), Tensor()));
    m.push_back(its_momentum);
  }
  at::_foreach_add_(g, w, recipe_.weight_decay);
  at::_foreach_mul_(m, momentum);
  at::_foreach_add_(m, g);
  if (recipe_.nesterov) at::_foreach_add_(g, m, momentum);
  at::_foreach_add_(w, recipe_.nesterov ? g : m, -rate);
}

}  // namespace multirung::mgnet
