// DualFL with nu freed from the bound mu, and with Anderson's extrapolation in place of Nesterov's. A round is
//
//     theta = mean(nu_j u_j) / (l2 + mean(nu_j)),    zeta_j = 2 theta - u_j
//     theta_j = argmin g_j(x) + |x - zeta_j|^2_nu_j / 2
//     u_j += omega (theta_j - theta)
//
// With nu_j = l2 and omega = 1 this is the published step, zeta_j += mean(theta_j) - theta_j. It is also the splitting
// of Douglas and Rachford, so it converges for any positive nu_j and any convex g_j, even where l2 is 0. Each client
// can therefore take its own diagonal, nu_j = l2 + sigma diag(Hessian of g_j).
#include <cmath>

#include "federated/anderson.hpp"
#include "federated/methods.hpp"

namespace multirung::federated {
namespace {

constexpr double omega = 1.6;
/// Keeps a coordinate without curvature from dividing by zero.
constexpr double least_nu = 1e-300;

/// A client's state, in its own coordinates.
struct DualClient {
  /// Keeps the dual variable, nu (theta - u).
  void set_metric(const Vector& theta, const Vector& hessian, const Vector& penalty, double sigma) {
    // Where a client's own rows are fitted well, its curvature vanishes exponentially. To follow that is unstable.
    constexpr double fastest_fall = 0.3;
    if (nu.size() == 0) nu = curvature = Vector::Zero(theta.size());
    const Vector dual = nu.cwiseProduct(theta - u);
    curvature = hessian.cwiseMax(fastest_fall * curvature);
    nu = (penalty + sigma * curvature).cwiseMax(least_nu);
    u = theta - dual.cwiseQuotient(nu);
    trail.forget();
  }

  Trail trail;
  Vector u{};
  Vector nu{};
  Vector curvature{};
};

/// Too large a sigma leaves a residual that all clients share, and too small a one leaves them disagreeing.
class Balance {
 public:
  /// `aim` is the ratio of the disagreement to the shared part at which rounds gain most.
  explicit Balance(double aim) : aim_(aim) {}

  [[nodiscard]] double sigma() const { return sigma_; }

  /// Takes a round's squared residual and its shared part, and says whether sigma has changed. A change costs Anderson
  /// its memory, so it waits for a clear imbalance over a spell of rounds. The spells grow.
  bool review(double whole, double shared) {
    evidence_ += std::log(std::clamp((whole - shared) / shared, 1e-4, 1e4)) / 2;
    const Index spell = ++rounds_ - spell_began_;
    if (spell < std::clamp<Index>(spell_began_, 6, std::max<Index>(20, spell_began_ / 8))) return false;
    spell_began_ = rounds_;
    const double imbalance = std::exp(std::exchange(evidence_, 0) / static_cast<double>(spell)) / aim_;
    if (!(imbalance > 2 || imbalance < 0.5)) return false;
    sigma_ = std::clamp(sigma_ * std::clamp(imbalance, 1 / stride_, stride_), 1e-6, 1e6);
    // A metric that swings to and fro can undo what its rounds gain, so each turn shortens the stride.
    if (std::exchange(was_raised_, imbalance > 1) != (imbalance > 1)) stride_ = std::pow(stride_, 0.8);
    return true;
  }

 private:
  double aim_;
  double sigma_ = 0.1;
  double stride_ = 10;
  bool was_raised_ = false;
  double evidence_ = 0;
  Index rounds_ = 0;
  Index spell_began_ = 0;
};

}  // namespace

void dualfl(Run& run) {
  // A local solve may be off by 3% of the last residual. This is the gap that allows, as a share of its square.
  constexpr double gap_share = 0.03 * 0.03 / 2;
  const Index size = run.size();
  const Index depth = size > 10'000 ? 8 : 30;
  const Vector& penalty = run.problem().penalty;
  Vector theta = run.problem().start;
  Vector mean_nu;
  std::vector<DualClient> states(run.clients().own(), {Trail(depth)});
  Trail means(depth);
  Anderson anderson(depth);
  Mix mix;
  Balance balance(run.problem().is_smooth ? 0.5 : 1);
  double gap = gap_share * run.room();

  for (bool is_first = true, renews = true; run.goes_on(); is_first = false) {
    const Index products = anderson.products();
    const Vector mean = run.round(theta, products + (renews ? 2 : 1) * size, [&](Client& client, Letter& letter) {
      DualClient& own = states[client.place];
      const Vector seen = client.restricted(theta);
      own.u = is_first ? seen : own.trail.next(mix);
      if (renews) {
        own.set_metric(seen, client.term->curvature(seen), client.restricted(penalty), balance.sigma());
        client.extend(own.nu, letter.tail(size));
      }
      const Vector residual = client.term->prox(seen, 2 * seen - own.u, own.nu, {gap, true}) - seen;
      own.u += omega * residual;
      letter.head(products) = own.trail.add(own.u, own.nu.cwiseSqrt().cwiseProduct(residual));
      client.extend(own.nu.cwiseProduct(own.u), letter.segment(products, size));
    });

    if (renews) mean_nu = mean.tail(size).cwiseMax(least_nu);
    Vector image = mean.segment(products, size).cwiseQuotient(penalty + mean_nu);
    const Vector mean_residual = (image - theta).cwiseProduct(penalty + mean_nu).cwiseQuotient(omega * mean_nu);
    means.add(std::move(image));
    mix = anderson.mix(mean.head(products));
    theta = means.next(mix);
    if (!mix.retreats) gap = gap_share * mean[0];
    renews = balance.review(mean[0], mean_residual.cwiseAbs2().dot(mean_nu));
    if (renews) {
      anderson.forget();
      means.forget();
    }
  }
}

}  // namespace multirung::federated
