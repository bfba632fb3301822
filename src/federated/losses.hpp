// The loss of one sample, as a function of its scores z.
#pragma once

#include <algorithm>
#include <cmath>
#include <multirung/field.hpp>
#include <span>
#include <string_view>

#include "federated/refuse.hpp"

namespace multirung::federated {

enum class Loss { squares, logistic, softmax, hinge };

inline Loss loss_named(std::string_view name) {
  if (name == "squares") return Loss::squares;
  if (name == "logistic") return Loss::logistic;
  if (name == "softmax") return Loss::softmax;
  if (name == "hinge") return Loss::hinge;
  refuse("loss is '", name, "'; use squares, logistic, softmax or hinge");
}

/// -1 for the first of two classes, and +1 for the second.
inline double sign_of_class(double target) { return 2 * target - 1; }

/// Turns scores into probabilities, and returns log(sum(exp(z))).
inline double softmax(std::span<double> z) {
  const double greatest = std::ranges::max(z);
  double sum = 0;
  for (double& score : z) sum += score = std::exp(score - greatest);
  for (double& score : z) score /= sum;
  return greatest + std::log(sum);
}

/// Returns the loss, and replaces z by its gradient. `target` is a value, or the place of a class.
inline double differentiate(Loss loss, std::span<double> z, double target) {
  if (loss == Loss::squares) {
    z[0] -= target;
    return z[0] * z[0] / 2;
  }
  if (loss == Loss::softmax) {
    double& own = z[static_cast<Index>(target)];
    const double own_score = own;
    const double value = softmax(z) - own_score;
    own -= 1;
    return value;
  }
  const double y = sign_of_class(target);
  const double margin = y * z[0];
  if (loss == Loss::hinge) {
    z[0] = margin < 1 ? -y : 0;
    return std::max(1 - margin, 0.0);
  }
  const double odds = std::exp(-std::abs(margin));
  z[0] = -y * (margin > 0 ? odds : 1) / (1 + odds);
  return std::log1p(odds) - std::min(margin, 0.0);
}

}  // namespace multirung::federated
