#include "iterate/recurrence.hpp"

#include <utility>

#include "iterate/best_step.hpp"

namespace multirung {

Step Chebyshev::step(System& system) {
  const double change_of_unit = std::exchange(unit_, system.unit()) / system.unit();
  if (change_of_unit == 0) {
    ratio_ = radius_ / centre_;
    return system.advance(1 / centre_, 0);
  }
  const double a = 2 / (2 * centre_ - radius_ * ratio_);
  const double earlier = std::exchange(ratio_, a * radius_ / 2);
  return system.advance(a, ratio_ * earlier * change_of_unit);
}

Step Conjugate::step(System& system) {
  const Products products = system.measure(last_.pAp > 0);
  const auto [a, b] = best_step(products, last_.pAp);
  const bool is_first = diagonal_.empty();
  const double change_of_unit = is_first ? 0 : system.unit() / last_unit_;
  const double beta_over_a = is_first ? 0 : products.rz / last_rz_ * change_of_unit * change_of_unit / last_a_;
  diagonal_.push_back(1 / a + beta_over_a);
  squares_.push_back(is_first ? 0 : beta_over_a / last_a_);
  last_a_ = a;
  last_rz_ = products.rz;
  last_unit_ = system.unit();
  return last_ = system.advance(a, b);
}

double Conjugate::least_eigenvalue() const {
  // Bisection: the matrix less x is positive definite, and so has positive pivots, for just the x below its spectrum.
  double low = 0;
  double high = diagonal_.empty() ? 1 : diagonal_[0];
  for (int halving = 0; halving < 50; ++halving) {
    const double x = (low + high) / 2;
    double pivot = 1;
    for (std::size_t i = 0; i < diagonal_.size() && pivot > 0; ++i) pivot = diagonal_[i] - x - squares_[i] / pivot;
    (pivot > 0 ? low : high) = x;
  }
  return low;
}

}  // namespace multirung
