// Limited-memory BFGS for convex functions. It keeps its curvature from one problem to the next.
#pragma once

#include <deque>

#include "federated/term.hpp"

namespace multirung::federated {

struct Point {
  Vector x;
  Vector gradient{};
  double value = 0;
};

class QuasiNewton {
 public:
  /// Sets a point's value and gradient.
  using Evaluate = FunctionRef<void(Point&)>;
  /// Applies an estimate of the inverse Hessian, in place.
  using Precondition = FunctionRef<void(Vector&)>;

  /// Moves downhill, and says whether rounding leaves more to gain. With `rescales`, the estimate need be right only
  /// up to a factor.
  bool step(Point& at, Evaluate evaluate, Precondition precondition, bool rescales);
  /// The step that it would try first.
  [[nodiscard]] Vector direction(const Vector& gradient, Precondition precondition, bool rescales) const;
  void forget() { pairs_.clear(); }

 private:
  /// y is the change in the gradient over the step s.
  struct Pair {
    Vector s;
    Vector y;
    double sy;
  };

  std::deque<Pair> pairs_;
};

}  // namespace multirung::federated
