// What every method shares: the objective, its certificate, the stopping rule and the history.
#pragma once

#include <chrono>

#include "federated/federation.hpp"

namespace multirung::federated {

/// F(theta) = the mean of the clients' terms + sum(penalty theta^2) / 2
struct ConvexProblem {
  Vector start;
  /// l2, or 0 at an intercept.
  Vector penalty;
  bool is_smooth = true;
  /// theta has a block for each class under softmax, which is blind to a shift of them all.
  Index blocks = 1;
  /// A value under which F shows that it has no minimum.
  double separable_below = -INFINITY;
  /// Its theta is set from an iterate by `publish`.
  LinearModel model{};
  std::function<void(const Vector&, LinearModel&)> publish = [](const Vector& theta, LinearModel& to) {
    to.theta.assign(theta.begin(), theta.end());
  };
};

class Run {
 public:
  Run(Federation& federation, ConvexProblem problem, const Options& options);

  [[nodiscard]] Federation& clients() const { return federation_; }
  [[nodiscard]] const ConvexProblem& problem() const { return problem_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Index size() const { return problem_.start.size(); }

  [[nodiscard]] bool goes_on() const { return result_.reason.empty(); }

  /// A round of `Federation::mean`, in whose letters the clients also measure the iterate theta.
  Vector round(const Vector& theta, Index length, FunctionRef<void(Client&, Letter&)> write);
  /// A round that only measures it.
  void measure(const Vector& theta);
  /// A round that gives F and its gradient at a point that is no iterate.
  double evaluate(const Vector& theta, Vector& gradient);

  /// Of F, at the last iterate.
  [[nodiscard]] const Vector& gradient() const { return gradient_; }
  [[nodiscard]] double objective() const { return result_.objective; }
  /// The diagonal of F's Hessian at the start, with 1 for 0.
  [[nodiscard]] const Vector& scales() const { return scales_; }
  /// About how far F can fall from the start.
  [[nodiscard]] double room() const { return room_; }
  /// The norm of a gradient, which does not depend on the features' units.
  [[nodiscard]] double dual_norm(const Vector& gradient) const;
  /// L, for a round.
  double smoothness();

  /// Runs a method until it stops, and throws unless it has converged.
  Result complete(void (*method)(Run&));

 private:
  struct Measured {
    Term::Value objective;
    Vector gradient;
    Vector mean;
  };

  /// Of the iterates that no term can tell apart, the one with the least penalty. It is the one that is measured.
  [[nodiscard]] Vector unshifted(Vector theta) const;
  Measured exchange(const Vector& theta, Index length, FunctionRef<void(Client&, Letter&)> write);
  [[nodiscard]] double certificate(const Vector& theta, const Term::Value& objective) const;
  void record(const Vector& theta, const Term::Value& objective);
  void judge();
  void stop(std::string reason, const std::string& explanation);

  Federation& federation_;
  ConvexProblem problem_;
  const Options& options_;
  double tolerance_;
  Index max_rounds_;
  Vector scales_;
  double room_ = 0;
  Vector gradient_;
  Result result_;
  std::string explanation_;
  /// As of the last iterate that was a gain.
  Step best_{.objective = INFINITY, .certificate = INFINITY};
  /// The iterate with the least objective.
  Step lowest_{.objective = INFINITY};
  Vector lowest_theta_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace multirung::federated
