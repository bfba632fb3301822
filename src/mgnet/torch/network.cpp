#include "mgnet/torch/network.hpp"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/convolution.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool1d.h>
#include <ATen/ops/max_pool2d.h>

#include <cmath>

namespace multirung::mgnet {
namespace {

Map then(Map first, Map second) {
  return [first = std::move(first), second = std::move(second)](const Tensor& x) { return second(first(x)); };
}

/// For a tensor that nothing else holds.
Tensor relu_in_place(const Tensor& x) { return x.relu_(); }

/// Makes layers, and keeps their weights by name. A name that comes again gives the same weight.
class Layers {
 public:
  Layers(Index axes, const WeightSource& source, NamedTensors& parameters, NamedTensors& statistics)
      : axes_(axes), source_(source), parameters_(parameters), statistics_(statistics) {}

  Map convolution(const std::string& name, Index from, Index to, Index width = 3, Index stride = 1) {
    io::Extents extents{to, from};
    extents.resize(2 + axes_, width);
    const Tensor kernel = random(name + ".weight", extents, io::element_count(extents) / to);
    const auto each = [&](Index value) { return std::vector<std::int64_t>(axes_, value); };
    return [kernel, strides = each(stride), padding = each(width / 2), ones = each(1), zeros = each(0)](
               const Tensor& x) { return at::convolution(x, kernel, {}, strides, padding, ones, false, zeros, 1); };
  }

  Map norm(const std::string& name, Index channels) {
    const Tensor scale = parameter({name + ".weight", {channels}, 1, 1});
    const Tensor offset = parameter({name + ".bias", {channels}, 0, 0});
    const Tensor mean = statistic({name + ".running_mean", {channels}, 0, 0});
    const Tensor variance = statistic({name + ".running_var", {channels}, 1, 1});
    return [=](const Tensor& x) {
      constexpr double update = 0.1;
      constexpr double epsilon = 1e-5;
      return at::batch_norm(x, scale, offset, mean, variance, at::GradMode::is_enabled(), update, epsilon, true);
    };
  }

  Map sigma(const std::string& name, Index channels) { return then(norm(name, channels), relu_in_place); }

  /// A kernel of stride 2, and a norm.
  Map transfer(const std::string& name, Index from, Index to, Index width) {
    // Where the channels do not fill a vector, oneDNN's gradient of a strided 1 x 1 kernel overruns its workspace, in
    // LibTorch 1.13 as in 2.11. So there every other cell is picked first.
    constexpr Index most_lanes = 16;
    const bool picks_cells = width == 1 && axes_ == 2 && from % most_lanes != 0;
    Map kernel = convolution(name + ".0", from, to, width, picks_cells ? 1 : 2);
    if (picks_cells) kernel = then([](const Tensor& x) { return at::avg_pool2d(x, 1, 2); }, kernel);
    return then(std::move(kernel), norm(name + ".1", to));
  }

  [[nodiscard]] Map max_pool() const {
    return
        [axes = axes_](const Tensor& x) { return (axes == 1 ? at::max_pool1d : at::max_pool2d)(x, 3, 2, 1, 1, false); };
  }

  /// The mean over the grid, and an affine map.
  Map classifier(const std::string& name, Index channels, Index classes) {
    const Tensor weight = random(name + ".weight", {classes, channels}, channels);
    const Tensor bias = random(name + ".bias", {classes}, channels);
    // With the channels last, the gradient comes back in the layout of the other fields.
    return [=](const Tensor& x) { return at::linear(x.movedim(1, -1).flatten(1, -2).mean(1), weight, bias); };
  }

 private:
  Tensor parameter(const WeightRequest& request) {
    Tensor& weight = parameters_[request.name];
    if (!weight.defined()) weight = source_(request).requires_grad_(true);
    return weight;
  }

  /// PyTorch's default, with which the published results were got.
  Tensor random(const std::string& name, const io::Extents& extents, Index inputs) {
    const double bound = 1 / std::sqrt(static_cast<double>(inputs));
    return parameter({name, extents, -bound, bound});
  }

  Tensor statistic(const WeightRequest& request) { return statistics_[request.name] = source_(request); }

  Index axes_;
  const WeightSource& source_;
  NamedTensors& parameters_;
  NamedTensors& statistics_;
};

Map make_theta(Layers& layers, const Architecture& architecture, Index from) {
  const Index to = architecture.channels.front();
  const bool is_coarse = architecture.has_coarse_stem;
  Map theta = layers.convolution("theta", from, to, is_coarse ? 7 : 3, is_coarse ? 2 : 1);
  // A pre-act ResNet has this sigma at its other end.
  if (architecture.family != Family::preact_resnet) theta = then(theta, layers.sigma("sigma", to));
  return is_coarse ? then(theta, layers.max_pool()) : theta;
}

Level make_level(Layers& layers, const Architecture& architecture, Index index) {
  const std::string prefix = "levels." + std::to_string(index) + ".";
  const auto name = [&](const char* part, Index number) { return prefix + part + "." + std::to_string(number); };
  const Index channels = architecture.channels[index];
  const Index above = architecture.channels[std::max<Index>(index - 1, 0)];
  const bool has_strided_b = index > 0 && architecture.has_strided_b;

  Level level;
  if (index > 0 && architecture.family == Family::mgnet) {
    level.R = then(layers.transfer(prefix + "R", above, channels, 3), relu_in_place);
    level.Pi = then(layers.transfer(prefix + "Pi", above, channels, 3), relu_in_place);
  } else if (index > 0) {
    level.R = layers.transfer(prefix + "R", above, channels, 1);
  }
  for (Index step = 0; step < architecture.depths[index]; ++step) {
    const bool leads_down = has_strided_b && step == 0;
    const Index from = leads_down ? above : channels;
    const Index b = architecture.shares_b ? std::min<Index>(step, has_strided_b ? 1 : 0) : step;
    Block& block = level.blocks.emplace_back();
    block.B = layers.convolution(name("B", b), from, channels, 3, leads_down ? 2 : 1);
    block.inner_sigma = layers.sigma(name("inner", step), channels);
    block.A = layers.convolution(name("A", architecture.shares_a ? 0 : step), channels, channels);
    if (leads_down) std::swap(block.shortcut, level.R);
    if (architecture.family == Family::resnet) {
      block.A = then(block.A, layers.norm(name("outer", step), channels));
      block.late_sigma = relu_in_place;
    } else {
      block.outer_sigma = layers.sigma(name("outer", step), from);
    }
  }
  return level;
}

}  // namespace

Network::Network(const Architecture& architecture, const io::Extents& shape, Index classes, const WeightSource& source)
    : family_(architecture.family) {
  Layers layers(std::ssize(shape) - 1, source, parameters_, statistics_);
  theta_ = make_theta(layers, architecture, shape.front());
  for (Index index = 0; index < architecture.levels(); ++index)
    levels_.push_back(make_level(layers, architecture, index));
  head_ = layers.classifier("head", architecture.channels.back(), classes);
  if (family_ == Family::preact_resnet) head_ = then(layers.sigma("sigma", architecture.channels.back()), head_);
}

Tensor Network::logits(const Tensor& samples) const {
  const auto descend = family_ == Family::mgnet ? solution : residual;
  return head_(descend(levels_, theta_(samples)));
}

}  // namespace multirung::mgnet
