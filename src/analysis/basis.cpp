// Two bases of one space, in which gradient descent has opposite biases.
#include "analysis/dense.hpp"
#include "analysis/frequencies.hpp"
#include "methods/require.hpp"

namespace multirung::analysis {
namespace {

/// The stiffness or the mass matrix of n hats, of which the last is cut in half by x = 1.
Dense hat_products(Index n, bool of_slopes) {
  const double h = 1.0 / static_cast<double>(n);
  Dense products = Dense::Zero(n, n);
  products.diagonal().setConstant(of_slopes ? 2 / h : 2 * h / 3);
  products(n - 1, n - 1) /= 2;
  for (Index i = 1; i < n; ++i) products(i, i - 1) = products(i - 1, i) = of_slopes ? -1 / h : h / 6;
  return products;
}

/// Column i has function i at the nodes, which are also its coefficients in the hats.
Dense nodal_values(Index n, Activation activation) {
  if (activation == Activation::hat) return Dense::Identity(n, n);
  return Dense::NullaryExpr(n, n, [](Index j, Index i) { return static_cast<double>(std::max<Index>(j - i + 1, 0)); });
}

}  // namespace

Basis basis(const BasisOptions& options) {
  const Activation activation = parse_activation(options.activation);
  require(options.norm == "h1" || options.norm == "l2", "norm is '" + options.norm + "': use h1 or l2");
  require_size(options.size);
  ErrorByFrequency error = start_record(options.size, options.steps);

  const Dense nodal = nodal_values(options.size, activation);
  const Dense matrix = nodal.transpose() * (hat_products(options.size, options.norm == "h1") * nodal);
  auto [values, vectors] = symmetric_eigenpairs(matrix, Wanted::vectors);
  const Spectrum spectrum = spectrum_of(values);
  // Only the hats' stiffness matrix gives its smooth modes the small eigenvalues.
  if (activation != Activation::hat || options.norm != "h1") {
    values.reverseInPlace();
    vectors.rowwise().reverseInPlace();
  }
  const Dense modes = nodal * vectors;
  for (const int step : error.steps) {
    for (const double value : values) error.amplitudes.push_back(std::pow(1 - value / spectrum.largest, step));
  }
  return {{matrix.data(), matrix.data() + matrix.size()},
          spectrum,
          {modes.data(), modes.data() + modes.size()},
          std::move(error)};
}

}  // namespace multirung::analysis
