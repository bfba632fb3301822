#include "methods/network.hpp"

#include <algorithm>

namespace multirung {
namespace {

/// The model's last axes are the array's. Any others lie along axes that the grid lacks.
std::vector<int> taps_for(const ModelWeights& model, const Frame& frame) {
  const int missing = model.axes - frame.shape().rank();
  std::array<int, 3> stride_of{};
  for (int axis = 0, stride = 9, spare = 0; axis < 3; ++axis, stride /= 3) {
    if (frame.has_axis(axis)) {
      stride_of[missing + frame.array_axis(axis)] = stride;
    } else if (spare < missing) {
      stride_of[spare++] = stride;
    }
  }
  constexpr int centre = 13;
  std::vector<int> taps(model.kernel_size(), centre);
  for (int entry = 0; entry < model.kernel_size(); ++entry) {
    for (int axis = model.axes - 1, rest = entry; axis >= 0; --axis, rest /= 3) {
      taps[entry] += (rest % 3 - 1) * stride_of[axis];
    }
  }
  return taps;
}

Kernel transposed(Kernel kernel) {
  std::ranges::reverse(kernel);
  return kernel;
}

}  // namespace

LinearNetwork::LinearNetwork(const ModelWeights& model, const MaskedGrid& grid, const Frame& frame)
    : finest_(grid), taps_(taps_for(model, frame)) {
  add_layer(Layer::Kind::input, 0);
  const auto [kind, depth] = model.architecture;
  kind == Architecture::Kind::conv ? add_convolutions(0, depth) : add_unet(0, depth);
  set_kernels(model.kernels);
}

void LinearNetwork::add_layer(Layer::Kind kind, int level, int operand) {
  layers_.push_back({kind, level, operand, kind == Layer::Kind::input ? Buffer<float>() : grid(level).make_field()});
}

void LinearNetwork::add_convolutions(int level, int count) {
  for (int i = 0; i < count; ++i) {
    add_layer(Layer::Kind::convolve, level, static_cast<int>(kernels_.size()));
    kernels_.push_back({});
  }
}

void LinearNetwork::add_unet(int level, int levels) {
  add_convolutions(level, 2);
  const int saved = static_cast<int>(layers_.size()) - 1;
  if (level + 1 < levels) {
    add_convolutions(level, 1);
    coarse_.push_back(grid(level).coarsened());
    add_layer(Layer::Kind::subsample, level + 1);
    add_unet(level + 1, levels);
    add_layer(Layer::Kind::spread, level);
    add_layer(Layer::Kind::interpolate, level);
  }
  add_convolutions(level, 2);
  add_layer(Layer::Kind::add, level, saved);
}

void LinearNetwork::set_kernels(std::span<const float> kernels) {
  for (std::size_t i = 0; i < kernels.size(); ++i) kernels_[i / taps_.size()][taps_[i % taps_.size()]] = kernels[i];
}

const float* LinearNetwork::apply(const float* w) {
  input_ = w;
  for (Index index = 1; index < std::ssize(layers_); ++index) {
    const Layer& layer = layers_[index];
    const MaskedGrid& own = grid(layer.level);
    const float* x = value(index - 1);
    float* y = layer.value.data();
    switch (layer.kind) {
      case Layer::Kind::convolve: own.convolve(kernels_[layer.operand], x, y); break;
      case Layer::Kind::interpolate: own.convolve(linear_interpolation, x, y); break;
      case Layer::Kind::subsample: own.subsample(grid(layer.level - 1), x, y); break;
      case Layer::Kind::spread: grid(layer.level + 1).spread(own, x, y); break;
      case Layer::Kind::add: own.combine(1, x, 1, value(layer.operand), y); break;
      case Layer::Kind::input: break;
    }
  }
  return layers_.back().value.data();
}

const float* LinearNetwork::back_propagate(const float* by_result, std::span<double> gradient) {
  // Every value is 0 outside the mask, so its derivative may be too, and each layer's transpose is masked like itself.
  std::vector<const float*> by_skip(layers_.size());
  const float* by_y = by_result;
  for (Index index = std::ssize(layers_) - 1; index > 0; --index) {
    const Layer& layer = layers_[index];
    if (layer.kind == Layer::Kind::add) {
      by_skip[layer.operand] = by_y;
      continue;
    }
    Layer& before = layers_[index - 1];
    const MaskedGrid& own = grid(layer.level);
    if (before.derivative.size() == 0) before.derivative = grid(before.level).make_field();
    float* by_x = before.derivative.data();
    if (layer.kind == Layer::Kind::convolve) {
      KernelGradient sums{};
      own.correlate(value(index - 1), by_y, sums);
      for (std::size_t i = 0; i < taps_.size(); ++i) gradient[layer.operand * taps_.size() + i] += sums[taps_[i]];
      own.convolve(transposed(kernels_[layer.operand]), by_y, by_x);
    }
    if (layer.kind == Layer::Kind::interpolate) own.convolve(linear_interpolation, by_y, by_x);
    if (layer.kind == Layer::Kind::subsample) own.spread(grid(before.level), by_y, by_x);
    if (layer.kind == Layer::Kind::spread) grid(before.level).subsample(own, by_y, by_x);
    if (by_skip[index - 1] != nullptr) own.combine(1, by_x, 1, by_skip[index - 1], by_x);
    by_y = by_x;
  }
  return by_y;
}

}  // namespace multirung
