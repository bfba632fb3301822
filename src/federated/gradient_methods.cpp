// The baselines, which take gradient steps on f_j = g_j + penalty.
#include <cmath>
#include <random>

#include "federated/methods.hpp"

namespace multirung::federated {
namespace {

double step_size(Run& run) { return run.options().step ? *run.options().step : 1 / run.smoothness(); }

/// Takes steps y -= eta (grad f_j(y) - correction), from theta.
Vector descend(const Run& run, Client& client, Vector y, double eta, Index steps, const Vector& correction) {
  Vector gradient;
  for (Index step = 0; step < steps; ++step) {
    client.term->evaluate(client.restricted(y), gradient);
    y -= eta * (run.problem().penalty.cwiseProduct(y) - correction);
    y(client.indices()) -= eta * gradient;
  }
  return y;
}

/// Scaffold and Scaffnew differ only in how many local steps a round has. h_j is Scaffold's c_j - c.
void with_control_variates(Run& run, double eta, double mean_steps, FunctionRef<Index()> draw_steps) {
  std::vector<Vector> h(run.clients().own(), Vector::Zero(run.size()));
  std::vector<Vector> y(h.size());
  for (Vector theta = run.problem().start; run.goes_on();) {
    const Index steps = draw_steps();
    theta = run.round(theta, run.size(), [&](Client& client, Letter& letter) {
      letter = y[client.place] = descend(run, client, theta, eta, steps, h[client.place]);
    });
    for (std::size_t j = 0; j < h.size(); ++j) h[j] += (theta - y[j]) / (mean_steps * eta);
  }
}

}  // namespace

void gradient_descent(Run& run) {
  const double eta = step_size(run);
  for (Vector theta = run.problem().start; run.goes_on(); theta -= eta * run.gradient()) run.measure(theta);
}

void stochastic_gradient_descent(Run& run) {
  const double first_eta = step_size(run);
  const double mu = run.options().l2;
  std::vector<double> weights;
  for (const Federation::Member& member : run.clients().members()) weights.push_back(member.weight);
  std::discrete_distribution<Index> choose(weights.begin(), weights.end());
  std::mt19937_64 random(run.options().seed);
  const Vector none = Vector::Zero(run.size());
  Vector theta = run.problem().start;
  for (Index round = 0; run.goes_on(); ++round) {
    const auto t = static_cast<double>(round);
    const double eta = first_eta / (mu > 0 ? 1 + first_eta * mu * t : std::sqrt(1 + t));
    const Index chosen = choose(random);
    theta = run.round(theta, run.size(), [&](Client& client, Letter& letter) {
      if (run.clients().first() + client.place != chosen) return;
      letter = descend(run, client, theta, eta, 1, none) / weights[chosen];
    });
  }
}

void fedavg(Run& run) {
  const double eta = step_size(run);
  const Vector none = Vector::Zero(run.size());
  for (Vector theta = run.problem().start; run.goes_on();) {
    theta = run.round(theta, run.size(), [&](Client& client, Letter& letter) {
      letter = descend(run, client, theta, eta, run.options().local_steps, none);
    });
  }
}

void scaffold(Run& run) {
  const Index steps = run.options().local_steps;
  with_control_variates(run, step_size(run), static_cast<double>(steps), [=] { return steps; });
}

void scaffnew(Run& run) {
  const double eta = step_size(run);
  // p = sqrt(mu / L). Any p converges, and with no mu to go by a round has about a hundred steps.
  const double p = run.options().l2 > 0 ? std::clamp(std::sqrt(run.options().l2 * eta), 1e-3, 0.999) : 1e-2;
  std::mt19937_64 random(run.options().seed);
  with_control_variates(run, eta, 1 / p, [&] { return 1 + std::geometric_distribution<Index>(p)(random); });
}

}  // namespace multirung::federated
