// DualFL with nu freed from the bound mu, and with Anderson's extrapolation in place of Nesterov's. A round is
//
//     theta = mean(nu_j u_j) / (l2 + mean(nu_j)),    zeta_j = 2 theta - u_j
//     theta_j = argmin g_j(x) + |x - zeta_j|^2_nu_j / 2
//     u_j += theta_j - theta
//
// With nu_j = l2 this is the published step, zeta_j += mean(theta_j) - theta_j. It is also the splitting of Douglas and
// Rachford, so it converges for any positive nu_j and any convex g_j, even where l2 is 0. Each client can therefore
// take its own diagonal, nu_j = l2 + sigma diag(Hessian of g_j).
#include <cmath>

#include "federated/anderson.hpp"
#include "federated/knob.hpp"
#include "federated/methods.hpp"

namespace multirung::federated {
namespace {

/// A client's state, in its own coordinates.
struct DualClient {
  /// Keeps the dual variable, nu (theta - u).
  void set_metric(Term& term, const Vector& theta, const Vector& penalty, double sigma) {
    Vector curvature = term.curvature(theta);
    if (nu.size() == 0) {
      least_curvature = KNOB("FLOOR", 1e-3) * curvature;
      anchor = u = theta;
      nu = anchor_gradient = Vector::Zero(theta.size());
    }
    const Vector dual = nu.cwiseProduct(theta - u);
    nu = (penalty + sigma * (curvature + least_curvature)).cwiseMax(1e-300);
    u = theta - dual.cwiseQuotient(nu);
    trail.forget();
  }

  /// How far the answer and its gradient have come since the last call, squared, in the norm of nu and its dual.
  Eigen::Vector2d travel(const Vector& answer, const Vector& gradient) {
    return {(nu.array() * (answer - std::exchange(anchor, answer)).array().square()).sum(),
            ((gradient - std::exchange(anchor_gradient, gradient)).array().square() / nu.array()).sum()};
  }

  Trail trail;
  Vector u{};
  Vector nu{};
  Vector least_curvature{};
  Vector anchor{};
  Vector anchor_gradient{};
};

/// Chooses sigma so that theta_j and the gradients travel equally far, as PDLP chooses its primal weight.
class Balance {
 public:
  [[nodiscard]] double sigma() const { return sigma_; }
  [[nodiscard]] bool is_due(Index round) const { return round == due_; }

  /// Says whether sigma has changed.
  bool review(const Eigen::Vector2d& travel) {
    due_ += std::clamp<Index>(due_, KNOB("E0", 4), std::max<Index>(KNOB("E1", 20), due_ / KNOB("ED", 8)));
    const double ratio = KNOB("BIAS", 1) * std::sqrt(travel[1] / travel[0]);
    if (!(ratio > KNOB("BAND", 2) || ratio < 1 / KNOB("BAND", 2))) return false;
    sigma_ = std::clamp(sigma_ * std::pow(std::clamp(ratio, 1e-2, 1e2), KNOB("POW", 0.5)), 1e-10, 1e6);
    return true;
  }

 private:
  double sigma_ = KNOB("SIGMA", 0.3);
  Index due_ = KNOB("E0", 4);
};

}  // namespace

void dualfl(Run& run) {
  const double accuracy = KNOB("ETA", 0.03);
  const Index size = run.size();
  const Index depth = size > 10'000 ? KNOB("WDEPTH", 8) : KNOB("DEPTH", 30);
  const Vector& penalty = run.problem().penalty;
  std::vector<DualClient> states(run.clients().own(), {Trail(depth)});
  Anderson anderson(depth);
  Trail means(depth);
  Balance balance;
  Mix mix;
  Vector theta = run.problem().start;
  Vector stiffness;
  double gap = accuracy * accuracy * run.room();
  bool renews = true;

  for (Index round = 0; run.goes_on(); ++round) {
    const Index products = anderson.products();
    const Vector mean = run.round(theta, 2 + products + (renews ? 2 : 1) * size, [&](Client& client, Letter letter) {
      DualClient& own = states[client.place];
      const Vector seen = client.restricted(theta);
      if (round > 0) own.u = own.trail.next(mix);
      if (renews) {
        own.set_metric(*client.term, seen, client.restricted(penalty), balance.sigma());
        client.extend(own.nu, letter.tail(size));
      }
      const Vector zeta = 2 * seen - own.u;
      const Vector& answer = client.term->prox(zeta, own.nu, gap);
      own.u += KNOB("RELAX", 1.6) * (answer - seen);
      if (balance.is_due(round)) letter.head<2>() = own.travel(answer, own.nu.cwiseProduct(zeta - answer));
      letter.segment(2, products) = own.trail.add(own.u, own.nu.cwiseSqrt().cwiseProduct(answer - seen));
      client.extend(own.nu.cwiseProduct(own.u), letter.segment(2 + products, size));
    });

    if (renews) stiffness = (penalty + mean.tail(size)).cwiseMax(1e-300);
    means.add(mean.segment(2 + products, size).cwiseQuotient(stiffness));
    mix = anderson.mix(mean.segment(2, products));
    theta = means.next(mix);
    if (!mix.retreats) gap = accuracy * accuracy * mean[2] / 2;
    renews = balance.is_due(round) && balance.review(mean.head<2>());
    if (KNOB("TRACE", 0))
      fprintf(stderr, "%ld r %.2e sigma %.2e g %.2e F %.10f %s\n", round, std::sqrt(mean[2]), balance.sigma(),
              run.dual_norm(run.gradient()), run.objective(), mix.retreats ? "retreat" : "");
    if (renews) {
      anderson.forget();
      means.forget();
    }
  }
}

}  // namespace multirung::federated
