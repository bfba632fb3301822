// How a network is trained: gradient descent with momentum on the cross-entropy, in batches of altered samples.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "io/array.hpp"

namespace multirung::mgnet {

constexpr double momentum = 0.9;

struct Recipe {
  bool operator==(const Recipe&) const = default;

  Index epochs = 0;
  Index batch = 0;
  /// The highest learning rate.
  double rate = 0;
  /// The rate is divided by 10 after each so many epochs. With 0 it rises, and then falls to nothing.
  Index drop_every = 0;
  bool nesterov = false;
  double weight_decay = 5e-4;
  /// A sample moves by up to so many cells along each axis.
  Index shift = 0;
  /// What moves in is zero. Otherwise it repeats the edge.
  bool pads_with_zeros = false;
  /// Half of the samples are reversed along their last axis.
  bool flips = false;
  /// The share of each class that is held out.
  double validation = 0;
  Index seed = 1;
};

/// "published", which is the authors' for CIFAR, or "fast", which suits the number and the shape of the samples.
Recipe named_recipe(std::string_view name, Index samples, const io::Extents& shape);

/// Refuses values that are out of range.
void check(const Recipe& recipe, const io::Extents& shape);

double learning_rate(const Recipe& recipe, Index step, Index steps_an_epoch);

struct Partition {
  std::vector<Index> training;
  std::vector<Index> validation;
};

/// Each class gives its share, at random, and keeps one sample at least.
Partition hold_out(std::span<const Index> labels, const Recipe& recipe);

/// A sample as one epoch shows it.
struct Draw {
  Index sample = 0;
  /// From 0 to 2 shift. A reversed sample's column shifts follow those of a plain one.
  Index row_shift = 0;
  Index column_shift = 0;
};

/// It follows from the seed and the epoch alone, so a run can be taken up at any step.
std::vector<Draw> draw_epoch(std::span<const Index> samples, const Recipe& recipe, Index epoch);

}  // namespace multirung::mgnet
