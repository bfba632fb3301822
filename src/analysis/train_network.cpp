// Training a small network, while its error is watched frequency by frequency.
#include <numbers>

#include "analysis/network_loss.hpp"
#include "learn/adam.hpp"
#include "methods/require.hpp"

namespace multirung::analysis {
namespace {

void check_network(const NetworkOptions& options) {
  require(options.problem == "fit" || options.problem == "poisson",
          "problem is '" + options.problem + "': use fit or poisson");
  require(options.optimiser == "gd" || options.optimiser == "sgd" || options.optimiser == "adam",
          "optimiser is '" + options.optimiser + "': use gd, sgd or adam");
  require_size(options.size);
  require(!options.frequencies.empty(), "frequencies is empty: give at least one");
  for (const Index k : options.frequencies) {
    require(k >= 1 && k <= options.size && std::ranges::count(options.frequencies, k) == 1,
            "frequencies has " + std::to_string(k) + ": give different ones from 1 to the size, which is " +
                std::to_string(options.size));
  }
  require(!options.rate || (*options.rate > 0 && std::isfinite(*options.rate)), "rate must be positive and finite");
  require(!options.batch || options.optimiser != "gd", "gd takes no batch: use sgd");
  require(!options.batch || (*options.batch >= 1 && *options.batch <= 4 * options.size),
          "batch must be from 1 to the number of cells, which is " + std::to_string(4 * options.size));
}

/// Each column has sin((k - 1/2) pi x) at the nodes, or else the multiple of it whose slope has the amplitude 1.
Dense sine_modes(const std::vector<Index>& frequencies, Index cells, bool of_slopes) {
  const Vector x = Vector::LinSpaced(cells + 1, 0, 1);
  return Dense::NullaryExpr(cells + 1, std::ssize(frequencies), [&](Index j, Index mode) {
    const double wavenumber = (static_cast<double>(frequencies[mode]) - 0.5) * std::numbers::pi;
    return std::sin(wavenumber * x[j]) / (of_slopes ? wavenumber : 1);
  });
}

/// The modes vanish at 0, and are orthogonal under the trapezoidal rule.
Vector sine_amplitudes(const Dense& modes, const Vector& nodal) {
  Dense weighted = modes;
  weighted.bottomRows(1) /= 2;
  return (weighted.transpose() * nodal)
      .cwiseAbs()
      .cwiseQuotient(weighted.cwiseProduct(modes).colwise().sum().transpose());
}

/// The weight of each cell in a step.
Vector draw_cells(Index cells, std::optional<int> batch, Random& random) {
  if (!batch) return Vector::Constant(cells, 1 / static_cast<double>(cells));
  Vector shares = Vector::Zero(cells);
  for (int draw = 0; draw < *batch; ++draw) shares[random.whole(0, cells)] += 1.0 / *batch;
  return shares;
}

/// Follows the largest eigenvalue of Gauss and Newton's Hessian, which grows in training, by power iteration.
class Curvature {
 public:
  Curvature(Index parameters, Random& random) : direction_(parameters) {
    for (double& value : direction_) value = random.normal();
  }

  /// J is the Jacobian of the misfits. A batch adds the curvature that one cell can bring.
  double at(const Dense& J, std::optional<int> batch) {
    double largest = 0;
    for (; passes_ > 0; --passes_) {
      direction_ = J.transpose() * (J * direction_.normalized());
      largest = direction_.norm() / static_cast<double>(J.rows());
    }
    passes_ = 1;
    return batch ? largest + J.rowwise().squaredNorm().maxCoeff() / *batch : largest;
  }

 private:
  Vector direction_;
  int passes_ = 30;
};

}  // namespace

TrainedNetwork train_network(const NetworkOptions& options) {
  check_network(options);
  const Index cells = 4 * options.size;
  const std::optional<int> batch = options.optimiser == "sgd" ? options.batch.value_or(32) : options.batch;
  TrainedNetwork trained{start_record(options.frequencies, options.steps), {}, {}, {}};
  const bool of_slopes = options.problem == "poisson";
  const Dense modes = sine_modes(options.frequencies, cells, of_slopes);
  const NetworkLoss loss{modes.rowwise().sum(), of_slopes};
  Random random(options.seed);
  ShallowNetwork network(parse_activation(options.activation), options.size, cells, random);
  Adam adam(network.parameters.size(), options.rate.value_or(0.003), options.steps);
  Curvature curvature(network.parameters.size(), random);

  // The energy ignores a constant, which u(0) = 0 then settles.
  const auto u = [&]() -> Vector { return network.values.array() - (of_slopes ? network.values[0] : 0); };
  int step = 0;
  for (const int next : trained.error.steps) {
    for (; step < next; ++step) {
      if (options.monitor) options.monitor({step + 1, trained.loss.back()});
      const Vector gradient = loss.gradient(network, draw_cells(cells, batch, random));
      if (options.optimiser == "adam") {
        adam.step(span_of(network.parameters), span_of(gradient));
      } else {
        network.parameters -=
            options.rate.value_or(1) / curvature.at(loss.in_cells(network.jacobian), batch) * gradient;
      }
      network.evaluate();
    }
    trained.loss.push_back(loss.value(network));
    require(std::isfinite(trained.loss.back()),
            "the training diverged by step " + std::to_string(step) + ": give a lower rate");
    for (const double size : sine_amplitudes(modes, u() - loss.answer)) trained.error.amplitudes.push_back(size);
  }
  const Vector last = u();
  trained.u.assign(last.begin(), last.end());
  trained.answer.assign(loss.answer.begin(), loss.answer.end());
  return trained;
}

}  // namespace multirung::analysis
