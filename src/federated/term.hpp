// A client's convex term g of the objective, without the penalty.
#pragma once

#include <Eigen/Core>
#include <multirung/field.hpp>
#include <utility>

#include "backend/function_ref.hpp"

namespace multirung::federated {

using Vector = Eigen::VectorXd;

/// Its vectors have only those coordinates of theta on which it depends.
class Term {
 public:
  Term() = default;
  Term(const Term&) = delete;
  Term& operator=(const Term&) = delete;
  virtual ~Term() = default;

  struct Value {
    double value = 0;
    /// g(z) >= value - slack + <gradient, z - x> for every z. It is 0 where g is smooth.
    double slack = 0;
  };
  virtual Value evaluate(const Vector& x, Vector& gradient) = 0;

  struct Accuracy {
    /// How far above the least value a local solve may end.
    double gap;
    /// Whether its last step may go unchecked, where earlier steps predict that it will do.
    bool may_predict = false;
  };
  /// argmin g(x) + |x - centre|^2_nu / 2. It starts from `near`, or from its last dual variables.
  virtual Vector prox(const Vector& near, const Vector& centre, const Vector& nu, Accuracy accuracy) = 0;

  /// The diagonal of the Hessian, or a scale that stands for it.
  virtual Vector curvature(const Vector& x) = 0;
  /// A Lipschitz constant of the gradient.
  virtual double smoothness() = 0;
  /// About how far g can fall from x. This serves a loss, which is never negative.
  virtual double room(const Vector& x) {
    Vector gradient;
    return evaluate(x, gradient).value;
  }
  /// Multiplications in an evaluation.
  [[nodiscard]] virtual Index cost() const = 0;
};

}  // namespace multirung::federated
