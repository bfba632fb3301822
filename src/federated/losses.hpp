// The loss of one sample, as a function of its scores z.
#pragma once

#include <algorithm>
#include <cmath>
#include <multirung/field.hpp>
#include <span>
#include <string_view>
#include <utility>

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

/// +1 for an output's own class, and -1 for the rest. A lone output is the second class's.
inline double sign_of_class(double target, Index output = 0, Index outputs = 1) {
  return outputs == 1 ? 2 * target - 1 : target == static_cast<double>(output) ? 1 : -1;
}

/// A sum of losses. Logarithms are slow, so it multiplies their arguments and takes one for many.
class LossSum {
 public:
  void add(double value) { sum_ += value; }

  /// Adds log(1 + x).
  void add_log1p(double x) {
    excess_ += x + excess_ * x;
    if (excess_ > 1e100) sum_ += std::log1p(std::exchange(excess_, 0));
  }

  [[nodiscard]] double total() const { return sum_ + std::log1p(excess_); }

 private:
  double sum_ = 0;
  /// The product less 1, which keeps the digits of small terms.
  double excess_ = 0;
};

/// Turns scores into probabilities, and adds log(sum(exp(z - z[origin]))) to `losses`.
inline void softmax(std::span<double> z, Index origin, LossSum& losses) {
  const double greatest = std::ranges::max(z);
  losses.add(greatest - z[origin]);
  double sum = 0;
  for (double& score : z) sum += score = std::exp(score - greatest);
  for (double& score : z) score /= sum;
  losses.add_log1p(sum - 1);
}

inline void softmax(std::span<double> z) {
  LossSum unused;
  softmax(z, 0, unused);
}

/// Adds the loss to `losses`, and replaces z by its gradient. `target` is a value, or the place of a class.
inline void differentiate(Loss loss, std::span<double> z, double target, LossSum& losses) {
  if (loss == Loss::squares) {
    z[0] -= target;
    return losses.add(z[0] * z[0] / 2);
  }
  if (loss == Loss::softmax) {
    softmax(z, static_cast<Index>(target), losses);
    z[static_cast<Index>(target)] -= 1;
    return;
  }
  if (loss == Loss::hinge) {
    for (Index output = 0; output < std::ssize(z); ++output) {
      const double y = sign_of_class(target, output, std::ssize(z));
      losses.add(std::max(1 - y * z[output], 0.0));
      z[output] = y * z[output] < 1 ? -y : 0;
    }
    return;
  }
  const double y = sign_of_class(target);
  const double margin = y * z[0];
  // No branch, since the margin's sign is hard to predict.
  const double odds = std::exp(-std::abs(margin));
  z[0] = -y * std::max(odds, static_cast<double>(margin < 0)) / (1 + odds);
  losses.add((std::abs(margin) - margin) / 2);
  losses.add_log1p(odds);
}

}  // namespace multirung::federated
