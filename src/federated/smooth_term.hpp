// The local solve of a differentiable term.
#pragma once

#include <Eigen/Cholesky>
#include <optional>

#include "federated/quasi_newton.hpp"

namespace multirung::federated {

/// Its `prox` is L-BFGS round the Hessian's diagonal, or round its Cholesky factor once that is worth its price.
class SmoothTerm : public Term {
 public:
  const Vector& prox(const Vector& centre, const Vector& nu, double gap) final;

 protected:
  /// In evaluations, with its factorisation. Infinite where there is no Hessian.
  [[nodiscard]] virtual double hessian_price() const { return INFINITY; }
  /// Adds to its upper triangle.
  virtual void add_hessian(const Vector& /*x*/, Eigen::MatrixXd& /*sum*/) {}

 private:
  void add_proximity(Point& point, double sign) const;
  void renew_curvature();

  /// Of the whole local problem.
  Point at_;
  Vector centre_;
  Vector nu_;
  QuasiNewton newton_;
  Vector diagonal_;
  std::optional<Eigen::LLT<Eigen::MatrixXd, Eigen::Upper>> factor_;
  /// Steps that a new Hessian might have saved.
  double regret_ = 0;
};

/// Of a symmetric positive semi-definite operator, by the power method.
double largest_eigenvalue(Index size, FunctionRef<Vector(const Vector&)> apply, double tolerance);

}  // namespace multirung::federated
