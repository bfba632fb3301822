// The network's gradient, and each path of the analysis under the sanitizers. tests/python has the published values.
#include <gtest/gtest.h>

#include <numbers>

#include "analysis/network_loss.hpp"

namespace multirung::analysis {
namespace {

/// With free ends it is singular.
sparse::Matrix chain_matrix(Index size, bool has_free_ends) {
  std::vector<sparse::Entry> entries;
  if (!has_free_ends) entries = {{0, 0, 1}, {size - 1, size - 1, 1}};
  for (Index i = 1; i < size; ++i)
    entries.insert(entries.end(), {{i, i, 1}, {i - 1, i - 1, 1}, {i, i - 1, -1}, {i - 1, i, -1}});
  return {size, size, entries, 1};
}

TEST(Analysis, TheNetworksGradientMatchesFiniteDifferences) {
  constexpr Index cells = 24;
  constexpr double step = 1e-6;
  Random random(1);
  for (const Activation activation : {Activation::hat, Activation::relu}) {
    for (const bool of_slopes : {false, true}) {
      ShallowNetwork network(activation, 6, cells, random);
      for (double& parameter : network.parameters) parameter += random.normal();
      network.evaluate();
      const NetworkLoss loss{Vector::LinSpaced(cells + 1, 0, 5).array().sin(), of_slopes};
      const Vector gradient = loss.gradient(network, Vector::Constant(cells, 1.0 / cells));
      for (Index i = 0; i < gradient.size(); ++i) {
        const auto loss_at = [&](double shift) {
          ShallowNetwork moved = network;
          moved.parameters[i] += shift;
          moved.evaluate();
          return loss.value(moved);
        };
        EXPECT_NEAR(gradient[i], (loss_at(step) - loss_at(-step)) / (2 * step), 1e-7 * gradient.norm());
      }
    }
  }
}

TEST(Analysis, GaussSeidelHasTheSquareOfJacobisRadius) {
  const sparse::Matrix A = chain_matrix(40, false);
  const double radius = std::cos(std::numbers::pi / 41);
  for (const bool dense : {true, false}) {
    EXPECT_NEAR(convergence(sparse::jacobi(A), {.dense = dense}).spectral_radius, radius, 1e-7);
    EXPECT_NEAR(convergence(sparse::gauss_seidel(A), {.dense = dense}).spectral_radius, radius * radius, 1e-5);
  }
}

TEST(Analysis, TheXzIdentityHoldsOnTheRangeOfASingularMatrix) {
  const sparse::Matrix A = chain_matrix(20, true);
  const std::vector<sparse::Subspace> spaces = sparse::blocks(A, 4, 1);
  const double constant = xz_constant(A, spaces);
  for (const bool dense : {true, false}) {
    EXPECT_NEAR(convergence(sparse::successive(A, spaces), {.dense = dense}).xz_constant, constant, 1e-5 * constant);
    EXPECT_NEAR(spectrum(A, {.dense = dense}).smallest, 2 - 2 * std::cos(std::numbers::pi / 20), 1e-6);
  }
}

}  // namespace
}  // namespace multirung::analysis
