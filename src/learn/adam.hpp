// Kingma and Ba's optimiser, with a schedule and clipping.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace multirung {

class Adam {
 public:
  /// The step size warms up, and falls to 0 over the second half of the steps.
  Adam(std::size_t size, double step_size, int steps)
      : step_size_(step_size), steps_(steps), mean_(size), mean_square_(size) {}

  /// A gradient that is not finite is passed over.
  void step(std::span<double> parameters, std::span<const double> gradient) {
    const double norm = std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    ++calls_;
    if (!std::isnormal(norm)) return;
    // An unstable start has gradients many orders larger than the later ones, and must not set the scale for good. Nor
    // may one unstable sample undo the others.
    usual_log_norm_ += (std::log(norm) - usual_log_norm_) / std::min(++taken_, 50);
    const double scale = std::min(std::exp(-usual_log_norm_), 10 / norm);
    const double schedule = std::min({1.0, 30.0 * calls_ / steps_, 2.0 * (steps_ - calls_ + 1) / steps_});
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      mean_[i] += (scale * gradient[i] - mean_[i]) * (1 - first_decay);
      mean_square_[i] += (std::pow(scale * gradient[i], 2) - mean_square_[i]) * (1 - second_decay);
      if (mean_square_[i] == 0) continue;
      parameters[i] -= schedule * step_size_ * mean_[i] / (1 - std::pow(first_decay, taken_)) /
                       std::sqrt(mean_square_[i] / (1 - std::pow(second_decay, taken_)));
    }
  }

 private:
  static constexpr double first_decay = 0.9;
  static constexpr double second_decay = 0.999;

  double step_size_;
  int steps_;
  int calls_ = 0;
  int taken_ = 0;
  double usual_log_norm_ = 0;
  std::vector<double> mean_;
  std::vector<double> mean_square_;
};

}  // namespace multirung
