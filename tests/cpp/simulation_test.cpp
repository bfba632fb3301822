// Updates, waves, fluxes, gradients and heat steps on awkward shapes, for the sanitizers to watch.
#include <gtest/gtest.h>

#include <cmath>
#include <multirung/multirung.hpp>
#include <numeric>
#include <random>

namespace multirung {
namespace {

struct Drawn {
  Drawn(const Shape& shape, unsigned seed) : bits(seed), cells(shape.count()), k(shape.count()), f(shape.count()) {
    std::discrete_distribution<int> kind({seed % 2 * 0.2, 1, 0.01});
    for (std::uint8_t& cell : cells) cell = static_cast<std::uint8_t>(kind(bits));
    for (double& own : k) own = std::uniform_real_distribution(1.0, 4.0)(bits);
    for (double& own : f) own = std::normal_distribution()(bits);
    const std::array<Condition, 4> conditions{Periodic{}, Dirichlet{1}, Robin{2, -1}, Neumann{0.5}};
    problem = {.cells = {cells.data(), shape}, .k = {{k.data(), shape}}, .c = 0.01};
    for (int axis = 0; axis < shape.rank(); ++axis) problem.sides.emplace_back(conditions[bits() % 4]);
    sources = {{f.data(), shape}, 2};
  }

  std::mt19937 bits;
  std::vector<std::uint8_t> cells;
  std::vector<double> k;
  std::vector<double> f;
  Problem problem;
  Sources sources;
};

template <class Check>
void for_each_problem(const Check& check) {
  unsigned seed = 0;
  for (const Shape& shape : {Shape{1}, Shape{77}, Shape{1, 9}, Shape{70, 3}, Shape{47, 65}, Shape{5, 1, 6},
                             Shape{3, 40, 2}, Shape{17, 18, 19}}) {
    for (int repeat = 0; repeat < 4; ++repeat) {
      SCOPED_TRACE(to_string(shape) + ", seed " + std::to_string(++seed));
      Drawn drawn(shape, seed);
      check(drawn, shape);
    }
  }
}

/// The source that the flux and c leave in the free cells, all together.
double net_source(const Drawn& drawn, const Flux& flux, std::span<const double> u, double c) {
  double sum = 0;
  for (const auto& [low, high] : flux.sides) sum += low + high;
  for (const FixedRegion& region : flux.regions) sum += region.outflow;
  for (std::size_t i = 0; i < u.size(); ++i) sum += drawn.cells[i] == free_cell ? drawn.f[i] - c * u[i] : 0;
  return sum;
}

TEST(Simulation, AnUpdateIntoWavesEqualsANewSolverAndBalancesItsFlux) {
  for_each_problem([](Drawn& drawn, const Shape& shape) {
    Solver solver({.shape = shape});
    drawn.problem.c = -0.03;
    solver.update(
        {.cells = drawn.problem.cells, .k = drawn.problem.k, .c = drawn.problem.c, .sides = drawn.problem.sides});
    const Result result = solver.solve(drawn.sources, {.tol = 1e-10});
    EXPECT_EQ(result.u, solve(drawn.problem, drawn.sources, {.tol = 1e-10}).u);
    EXPECT_NEAR(net_source(drawn, solver.flux({result.u.data(), shape}), result.u, -0.03), 0, 1e-5);
  });
}

TEST(Simulation, TheGradientByKIsThatOfFiniteDifferences) {
  for_each_problem([](Drawn& drawn, const Shape& shape) {
    const auto quantity = [&](double change) {
      std::vector k = drawn.k;
      for (std::size_t i = 0; i < k.size(); ++i) k[i] += change * drawn.f[i];
      Problem problem = drawn.problem;
      problem.k = {{k.data(), shape}};
      const std::vector u = solve(problem, drawn.sources, {.tol = 1e-12}).u;
      return std::reduce(u.begin(), u.end());
    };
    const Solver solver(drawn.problem);
    const std::vector u = solver.solve(drawn.sources, {.tol = 1e-12}).u;
    const std::vector by_k = solver.gradient({u.data(), shape}, 1, {}, {.tol = 1e-12}).k.at(0);
    const double found = std::inner_product(by_k.begin(), by_k.end(), drawn.f.begin(), 0.0);
    EXPECT_NEAR(found, (quantity(1e-4) - quantity(-1e-4)) / 2e-4, 1e-6 * std::abs(found) + 1e-4);
  });
}

TEST(Simulation, HeatSettlesOnTheSteadyAnswer) {
  for_each_problem([](Drawn& drawn, const Shape& shape) {
    Heat heat(drawn.problem, {.dt = 1000, .rho = {drawn.k.data(), shape}});
    while (heat.time() < 20500) heat.step(Forcing{drawn.sources.f, drawn.sources.value}, 20500);
    const std::vector steady = solve(drawn.problem, drawn.sources, {.tol = 1e-11}).u;
    for (std::size_t i = 0; i < steady.size(); ++i) ASSERT_NEAR(heat.u()[i], steady[i], 1e-5);
    EXPECT_NEAR(net_source(drawn, heat.flux(), heat.u(), 0.01), 0, 1e-3);
  });
}

TEST(Simulation, ACancelledUpdateLeavesTheOldProblem) {
  Solver solver({.shape = {40, 40}, .c = 1});
  for (int allowed = 0; allowed < 4; ++allowed) {
    int calls = 0;
    const auto cancel = [&](const Progress&) {
      if (calls++ == allowed) throw std::runtime_error("cancelled");
    };
    EXPECT_THROW(solver.update({.c = 2}, cancel), std::runtime_error);
    EXPECT_NEAR(solver.solve({.f = 1}).u[0], 1, 1e-6);
  }
}

TEST(Simulation, AMonitorMayListTheLevels) {
  const Solver solver({.shape = {40, 40}, .c = 1});
  std::size_t seen = 0;
  static_cast<void>(solver.solve({.f = 1}, {.monitor = [&](const Progress&) { seen = solver.levels().size(); }}));
  EXPECT_GT(seen, 1);
}

TEST(Simulation, ABatchOnSeveralThreadsEqualsSingleSolves) {
  const Drawn drawn({20, 30}, 1);
  const Solver solver(drawn.problem, {.threads = 3});
  std::vector<Sources> batch(7, drawn.sources);
  batch.back().value = 5;
  std::vector<double> u(batch.size() * drawn.f.size());
  EXPECT_EQ(solver.solve_many(u, batch).size(), batch.size());
  EXPECT_EQ(std::vector(u.end() - 600, u.end()), solver.solve(batch.back()).u);
}

}  // namespace
}  // namespace multirung
