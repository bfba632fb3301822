// Seeded random problems, against an elimination that is exact at any contrast.
#include <gtest/gtest.h>

#include "generator.hpp"

namespace multirung::test {
namespace {

/// The promise is on an estimate, which may be a little low.
constexpr double allowed_error = 2e-6;

constexpr int problems = 1000;

TEST(RandomProblems, UpToAContrastOf1e8AllAreSolved) {
  for (int seed = 0; seed < problems; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Shape shape = random.shape(random.between(1, 400));
    const Case given = random.make(shape, std::pow(100, seed % 5), seed % 3 * 0.2);
    const Result result = solve(given.problem(), given.sources());
    EXPECT_LE(error_in_free_cells(given, result.u, Circuit(given).solve()), allowed_error);
  }
}

TEST(RandomProblems, BeyondItAnAnswerIsRightOrWithheld) {
  int solved = 0;
  for (int seed = 0; seed < problems; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(-1 - seed);
    const Shape shape = random.shape(random.between(1, 400));
    const Case given = random.make(shape, std::pow(10, 9 + seed % 5), seed % 2 * 0.2);
    try {
      const Result result = solve(given.problem(), given.sources());
      EXPECT_LE(error_in_free_cells(given, result.u, Circuit(given).solve()), allowed_error);
      ++solved;
    } catch (const ConvergenceError& error) {
      EXPECT_EQ(error.result().u.size(), given.cells.size());
    }
  }
  EXPECT_GE(solved, problems * 3 / 4);
}

TEST(RandomProblems, AContrastThatDoublesCannotResolveIsRefused) {
  const std::array k{1.0, 1.0, 1e-16, 1.0};
  EXPECT_THROW(Solver({.k = {Field(k.data(), {4})}}), std::invalid_argument);
}

TEST(RandomProblems, TheSameContrastIsSolvedIfItIsSmooth) {
  std::vector<double> k(17);
  for (std::size_t i = 0; i < k.size(); ++i) k[i] = std::pow(10, i);
  const Result result = solve({.k = {Field(k.data(), {17})}, .sides = {{Dirichlet{1}, Dirichlet{0}}}});
  // Half a cell of the first k, over the sum of all resistances.
  EXPECT_NEAR(1 - result.u[0], 0.5 * 0.9, 1e-6);
}

TEST(RandomProblems, LargeOnesHaveTheirResidualAndTheSameBitsOnAnyThreads) {
  for (int seed = 0; seed < 15; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(1000 + seed);
    const Shape shape = random.shape(120000);
    const Case given = random.make(shape, seed % 3 == 2 ? 100 : 1, std::array{0.0, 0.02, 0.0, 0.4, 0.93}[seed % 5]);
    const Result result = solve(given.problem(), given.sources(), {.tol = 1e-6}, {.threads = 1});
    EXPECT_NEAR(Circuit(given).residual(result.u), result.residual, 1e-8);
    EXPECT_EQ(solve(given.problem(), given.sources(), {.tol = 1e-6}, {.threads = 2 + seed % 4}).u, result.u);
  }
}

}  // namespace
}  // namespace multirung::test
