#include "analysis/shallow_network.hpp"

namespace multirung::analysis {

ShallowNetwork::ShallowNetwork(Activation activation, Index neurons, Index cells, Random& random)
    : parameters(3 * neurons), values(cells + 1), jacobian(cells + 1, 3 * neurons), activation_(activation) {
  const auto n = static_cast<double>(neurons);
  for (Index i = 0; i < neurons; ++i) {
    // A ReLU rises to n, and n of them add up.
    parameters[i] = random.normal() / (n * n * n);
    parameters[neurons + i] = n;
    parameters[2 * neurons + i] = random.between(-0.01, 0.01) - static_cast<double>(i);
  }
  evaluate();
}

void ShallowNetwork::evaluate() {
  const Index n = parameters.size() / 3;
  const Vector x = Vector::LinSpaced(values.size(), 0, 1);
  for (Index i = 0; i < n; ++i) {
    const double a = parameters[i];
    const double w = parameters[n + i];
    const double b = parameters[2 * n + i];
    for (Index j = 0; j < x.size(); ++j) {
      const double z = w * x[j] + b;
      const bool falls = activation_ == Activation::hat && z > 1;
      const double height = std::max(falls ? 2 - z : z, 0.0);
      const double rise = falls ? -1 : 1;
      const double slope = height > 0 ? rise : 0;
      jacobian(j, i) = height;
      jacobian(j, n + i) = a * slope * x[j];
      jacobian(j, 2 * n + i) = a * slope;
    }
  }
  values.noalias() = jacobian.leftCols(n) * parameters.head(n);
}

}  // namespace multirung::analysis
