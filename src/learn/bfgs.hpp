// The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno, for a few dozen weights of about unit size.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "backend/team.hpp"

namespace multirung {

class Bfgs {
 public:
  using Vector = std::vector<double>;

  explicit Bfgs(std::size_t size) : inverse_hessian_(size, Vector(size)) {
    for (std::size_t i = 0; i < size; ++i) inverse_hessian_[i][i] = 1;
  }

  /// Moves x, where the objective has this value and gradient, to a lower point. Returns false if it finds none.
  bool step(Vector& x, double value, const Vector& gradient, FunctionRef<double(const Vector&)> objective) {
    constexpr double longest_move = 0.2;
    if (!move_.empty()) learn_curvature(gradient);
    gradient_ = gradient;
    const Vector ascent = times(gradient);
    double largest = 0;
    for (const double entry : ascent) largest = std::max(largest, std::abs(entry));
    double length = move_.empty() ? longest_move / largest : std::min(1.0, longest_move / largest);
    move_.resize(x.size());
    for (int attempt = 0; attempt < 5 && std::isnormal(largest); ++attempt, length /= 2.5) {
      Vector trial = x;
      for (std::size_t i = 0; i < x.size(); ++i) trial[i] += move_[i] = -length * ascent[i];
      if (!(objective(trial) < value)) continue;
      x = trial;
      return true;
    }
    return false;
  }

 private:
  static double dot(const Vector& a, const Vector& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

  [[nodiscard]] Vector times(const Vector& v) const {
    Vector product(v.size());
    for (std::size_t i = 0; i < v.size(); ++i) product[i] = dot(inverse_hessian_[i], v);
    return product;
  }

  /// Makes H y = s, for the last move s and the change y of the gradient over it.
  void learn_curvature(Vector y) {
    const Vector& s = move_;
    for (std::size_t i = 0; i < y.size(); ++i) y[i] -= gradient_[i];
    const double sy = dot(s, y);
    if (!(sy > 0)) return;
    const Vector Hy = times(y);
    const double factor = 1 + dot(y, Hy) / sy;
    for (std::size_t i = 0; i < y.size(); ++i) {
      for (std::size_t j = 0; j < y.size(); ++j) {
        inverse_hessian_[i][j] += (factor * s[i] * s[j] - s[i] * Hy[j] - Hy[i] * s[j]) / sy;
      }
    }
  }

  std::vector<Vector> inverse_hessian_;
  Vector move_;
  Vector gradient_;
};

}  // namespace multirung
