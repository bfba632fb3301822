// The local solve of a differentiable term.
#pragma once

#include <Eigen/Cholesky>
#include <optional>

#include "federated/quasi_newton.hpp"

namespace multirung::federated {

/// Its `prox` is L-BFGS round the Hessian's diagonal, or round its Cholesky factor once that is worth its price.
class SmoothTerm : public Term {
 public:
  /// It remembers its last answer, so that a round's certificate and its local solve share one pass over the data.
  Value evaluate(const Vector& x, Vector& gradient) final;
  Vector prox(const Vector& near, const Vector& centre, const Vector& nu, Accuracy accuracy) final;

 private:
  /// Sets the value and the gradient.
  virtual void differentiate_at(Point& point) = 0;
  /// In evaluations, with its factorisation. Infinite where there is no Hessian.
  [[nodiscard]] virtual double hessian_price() const { return INFINITY; }
  /// Adds to its upper triangle.
  virtual void add_hessian(const Vector& /*x*/, Eigen::MatrixXd& /*sum*/) {}

  void renew_curvature(const Vector& x);

  std::optional<Point> evaluated_;
  Vector nu_;
  QuasiNewton newton_;
  Vector inverse_diagonal_;
  std::optional<Eigen::LLT<Eigen::MatrixXd, Eigen::Upper>> factor_;
  /// Steps that a new Hessian might have saved.
  double regret_ = 0;
  /// The factor by which a step is expected to cut the gap, and the gap from which it was seen to.
  double contraction_ = 1;
  double measured_from_ = 0;
};

/// Of a symmetric positive semi-definite operator, by the power method.
double largest_eigenvalue(Index size, FunctionRef<Vector(const Vector&)> apply, double tolerance);

}  // namespace multirung::federated
