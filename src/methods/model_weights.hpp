// What a model holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "multigrid/weights.hpp"

namespace multirung {

/// What H is.
struct Architecture {
  enum class Kind { cycle, conv, unet };
  static constexpr int greatest_depth = 12;

  /// From "cycle", "conv2", "unet3" and so on. Throws std::invalid_argument.
  static Architecture named(std::string_view name);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_network() const { return kind != Kind::cycle; }
  [[nodiscard]] int kernels() const { return kind == Kind::unet ? 5 * depth - 1 : depth; }
  bool operator==(const Architecture&) const = default;

  Kind kind = Kind::cycle;
  /// The layers of a stack, or the levels of a U-Net.
  int depth = 0;
};

struct ModelWeights {
  /// A weight beyond this can only be a mistake.
  static constexpr float greatest_weight = 1e4F;

  [[nodiscard]] int kernel_size() const { return axes == 2 ? 9 : 27; }

  Architecture architecture;
  double theta = 1;
  /// How it was trained, a line for each run.
  std::vector<std::string> record{};

  CycleWeights cycle = CycleWeights::classical();

  int axes = 2;
  /// A network's kernels in the order of their use, each in C order over the array axes.
  std::vector<float> kernels{};
};

}  // namespace multirung
