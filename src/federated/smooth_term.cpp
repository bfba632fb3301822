#include "federated/smooth_term.hpp"

#include <cmath>

namespace multirung::federated {

Term::Value SmoothTerm::evaluate(const Vector& x, Vector& gradient) {
  if (!evaluated_ || evaluated_->x != x) differentiate_at(evaluated_.emplace(x));
  gradient = evaluated_->gradient;
  return {evaluated_->value};
}

void SmoothTerm::renew_curvature(const Vector& x) {
  newton_.forget();
  contraction_ = 1;
  if (factor_ || regret_ >= hessian_price()) {
    Eigen::MatrixXd hessian = nu_.asDiagonal();
    add_hessian(x, hessian);
    regret_ = 0;
    if (factor_.emplace(hessian).info() == Eigen::Success) return;
    factor_.reset();
  }
  inverse_diagonal_ = (curvature(x) + nu_).cwiseInverse();
}

Vector SmoothTerm::prox(const Vector& near, const Vector& centre, const Vector& nu, Accuracy accuracy) {
  constexpr int most_steps = 200;
  constexpr double trusted_contraction = 0.1;
  const auto add_proximity = [&](Point& point) {
    const auto offset = (point.x - centre).array();
    point.gradient.array() += nu.array() * offset;
    point.value += (nu.array() * offset.square()).sum() / 2;
  };
  const auto local_problem = [&](Point& point) {
    differentiate_at(point);
    add_proximity(point);
  };
  // The problem is 1-strongly convex in the norm of nu, so this is a duality gap.
  const auto gap_at = [&](const Point& point) { return (point.gradient.array().square() / nu.array()).sum() / 2; };
  const auto precondition = [&](Vector& v) {
    if (factor_) return factor_->solveInPlace(v);
    v.array() *= inverse_diagonal_.array();
  };

  if (nu_.size() == 0 || nu_ != nu) {
    nu_ = nu;
    renew_curvature(near);
  }
  Point at{near};
  at.value = evaluate(near, at.gradient).value;
  add_proximity(at);
  double gap = gap_at(at);
  for (int step = 0; step < most_steps; ++step) {
    const bool is_predictable = factor_ && contraction_ < trusted_contraction && gap <= 10 * measured_from_;
    if (accuracy.may_predict && is_predictable && contraction_ * gap <= accuracy.gap) {
      contraction_ = 2 * contraction_ + 1e-4;  // So that it is measured again before long.
      return at.x + newton_.direction(at.gradient, precondition, false);
    }
    if (step > 0 && gap <= accuracy.gap) break;
    if (step > 0 && ++regret_ >= hessian_price()) renew_curvature(at.x);
    contraction_ = 1;
    if (!newton_.step(at, local_problem, precondition, !factor_)) break;
    measured_from_ = std::exchange(gap, gap_at(at));
    contraction_ = gap / measured_from_;
  }
  return std::move(at.x);
}

double largest_eigenvalue(Index size, FunctionRef<Vector(const Vector&)> apply, double tolerance) {
  constexpr int most_steps = 300;
  // No eigenvector of real data is likely to be orthogonal to this.
  Vector v = Vector::NullaryExpr(size, [](Index i) { return 1 + std::sin(static_cast<double>(i * i)) / 2; });
  double value = 0;
  for (int step = 0; step < most_steps; ++step) {
    v = apply(v.normalized());
    if (const double before = std::exchange(value, v.norm()); !(value - before > tolerance * value)) break;
  }
  return value;
}

}  // namespace multirung::federated
