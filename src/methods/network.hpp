// H as a linear network: one channel, no bias, and the mask G after each layer.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "grid/frame.hpp"
#include "methods/masked_grid.hpp"
#include "methods/model_weights.hpp"

namespace multirung {

class LinearNetwork {
 public:
  /// The grid must outlive it.
  LinearNetwork(const ModelWeights& model, const MaskedGrid& grid, const Frame& frame);

  /// As `ModelWeights::kernels`.
  void set_kernels(std::span<const float> kernels);

  /// G H w, valid until the next call.
  const float* apply(const float* w);

  /// After `apply`, and given the derivative of a loss by its result: adds the derivative by each weight to `gradient`,
  /// and returns that by w.
  const float* back_propagate(const float* by_result, std::span<double> gradient);

 private:
  /// Each layer reads the one before it, and a sum one more.
  struct Layer {
    enum class Kind { input, convolve, interpolate, subsample, spread, add };
    Kind kind;
    int level;
    /// The number of the kernel, or of the layer that is added.
    int operand;
    Buffer<float> value;
    Buffer<float> derivative{};
  };

  void add_layer(Layer::Kind kind, int level, int operand = 0);
  void add_convolutions(int level, int count);
  void add_unet(int level, int levels);
  [[nodiscard]] const MaskedGrid& grid(int level) const { return level == 0 ? finest_ : coarse_[level - 1]; }
  [[nodiscard]] const float* value(Index layer) const { return layer == 0 ? input_ : layers_[layer].value.data(); }

  const MaskedGrid& finest_;
  std::deque<MaskedGrid> coarse_;
  std::vector<Layer> layers_;
  std::vector<Kernel> kernels_;
  /// For each entry of a model's kernel, its place in a `Kernel`.
  std::vector<int> taps_;
  const float* input_ = nullptr;
};

}  // namespace multirung
