// DualFL as Park and Xu give it: Nesterov's method on the dual, whose subspaces are the clients.
//
// It needs every f_j = g_j + penalty to be nu-strongly convex. So a coordinate with no penalty gains
// (nu / 2) (theta - c)^2, and c follows theta each time that this problem is nearly solved, which removes the bias.
#include <cmath>

#include "federated/methods.hpp"

namespace multirung::federated {
namespace {

struct Momentum {
  /// Returns beta.
  double advance() {
    const double slack = 1 - rho * t * t;
    const double before = std::exchange(t, (slack + std::sqrt(slack * slack + 4 * t * t)) / 2);
    ++steps;
    return before > 1 ? (before - 1) / t * (1 - rho * t) / (1 - rho) : 0;
  }

  /// The share of the first local gap that this round allows. Its sum must converge faster than the method.
  [[nodiscard]] double allowance() const {
    constexpr double gamma = 0.1;
    return rho > 0 ? std::pow((1 - std::sqrt(rho)) / (1 + gamma), steps) : std::pow(steps + 1, -4 - gamma);
  }

  double rho;
  double t = 1;
  double steps = 0;
};

}  // namespace

void dualfl_published(Run& run) {
  const ConvexProblem& problem = run.problem();
  const double L = problem.is_smooth ? run.smoothness() : INFINITY;
  const double nu = run.options().l2 > 0 ? run.options().l2 : 1e-3 * run.scales().mean();
  const Vector is_free = (problem.penalty.array() == 0).cast<double>();
  const auto members = static_cast<double>(run.clients().members().size());
  Momentum momentum{nu / (L + nu - run.options().l2)};

  struct Dual {
    Vector zeta;
    Vector w;
    Vector answer{};
  };
  std::vector<Dual> duals(run.clients().own(), {Vector::Zero(run.size()), Vector::Zero(run.size())});
  Vector theta = problem.start;
  Vector c = is_free.cwiseProduct(theta);
  while (run.goes_on()) {
    // Rounding leaves a gradient of about 1e-14 times its first size.
    const double gap = std::max(momentum.allowance() / members, 1e-28 * run.scales().sum() * run.room() / nu);
    Vector mean = run.round(theta, run.size(), [&](Client& client, Letter& letter) {
      Dual& own = duals[client.place];
      own.answer = own.zeta + c;
      const Vector centre = client.restricted(own.answer);
      client.extend(client.term->prox(client.restricted(theta), centre, Vector::Constant(centre.size(), nu), {gap}),
                    own.answer);
      letter = own.answer;
    });
    const Vector bias = nu * is_free.cwiseProduct(theta - c);
    if (run.dual_norm(run.gradient() + bias) < run.dual_norm(bias) / 2) {
      c = is_free.cwiseProduct(theta);
      momentum.t = 1;
    }
    theta = std::move(mean);
    const double beta = momentum.advance();
    for (Dual& own : duals) {
      Vector w = own.zeta + theta - own.answer;
      own.zeta = (1 + beta) * w - beta * own.w;
      own.w = std::move(w);
    }
  }
}

}  // namespace multirung::federated
