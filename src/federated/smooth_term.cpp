#include "federated/smooth_term.hpp"

#include <cmath>

namespace multirung::federated {

void SmoothTerm::add_proximity(Point& point, double sign) const {
  const auto offset = (point.x - centre_).array();
  point.gradient.array() += sign * nu_.array() * offset;
  point.value += sign * (nu_.array() * offset.square()).sum() / 2;
}

void SmoothTerm::renew_curvature() {
  newton_.forget();
  if (factor_ || regret_ >= hessian_price()) {
    Eigen::MatrixXd hessian = nu_.asDiagonal();
    add_hessian(at_.x, hessian);
    regret_ = 0;
    if (factor_.emplace(hessian).info() == Eigen::Success) return;
    factor_.reset();
  }
  diagonal_ = curvature(at_.x) + nu_;
}

const Vector& SmoothTerm::prox(const Vector& centre, const Vector& nu, double gap) {
  constexpr int most_steps = 200;
  if (at_.x.size() == 0) {
    at_.x = centre;
    at_.value = evaluate(at_.x, at_.gradient).value;
  } else {
    add_proximity(at_, -1);
  }
  centre_ = centre;
  if (nu_.size() == 0 || nu_ != nu) {
    nu_ = nu;
    renew_curvature();
  }
  add_proximity(at_, 1);

  const auto local_problem = [&](Point& point) {
    point.value = evaluate(point.x, point.gradient).value;
    add_proximity(point, 1);
  };
  const auto precondition = [&](Vector& v) { v = factor_ ? Vector(factor_->solve(v)) : v.cwiseQuotient(diagonal_); };
  for (int step = 0; step < most_steps && newton_.step(at_, local_problem, precondition, !factor_); ++step) {
    // The problem is 1-strongly convex in the norm of nu, so this is a duality gap.
    if ((at_.gradient.array().square() / nu_.array()).sum() / 2 <= gap) break;
    if (step > 0 && ++regret_ >= hessian_price()) renew_curvature();
  }
  return at_.x;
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
