// The GPU's traversal against the CPU solver, and against an exact elimination.
#include <algorithm>

#include "generator.hpp"
#include "learn/families.hpp"
#include "on_gpu.hpp"

namespace multirung::test {
namespace {

using Comparison = OnGpu;

void expect_alike(const Problem& problem, const Sources& sources, SetupOptions setup = {}) {
  const SolveOptions options{.imbalance = Imbalance::remove};
  const Solver on_cpu(problem, setup);
  setup.device = "cuda";
  const Solver on_gpu(problem, setup);
  const Result expected = on_cpu.solve(sources, options);
  const Result found = on_gpu.solve(sources, options);
  EXPECT_LE(distance(found.u, expected.u), 1e-6);  // What each promises. Their graph levels differ.
  EXPECT_NEAR(found.iterations, expected.iterations, 1 + expected.iterations / 10.0);
  EXPECT_EQ(found.sealed_regions, expected.sealed_regions);
  EXPECT_EQ(found.fallback, expected.fallback);
  EXPECT_EQ(on_gpu.levels()[0].kind, on_cpu.levels()[0].kind);
  EXPECT_EQ(on_gpu.levels()[0].unknowns, on_cpu.levels()[0].unknowns);
}

MadeProblem family(const std::string& name, int size) {
  Random random(size);
  return make_family(name, size, random);
}

class EachFamily : public OnGpu, public testing::WithParamInterface<std::string> {};

TEST_P(EachFamily, MatchesTheCpuAtAwkwardSizes) {
  for (const int size : GetParam().ends_with("3d") ? std::array{17, 34} : std::array{63, 130}) {
    SCOPED_TRACE(size);
    const MadeProblem made = family(GetParam(), size);
    expect_alike(made.example().problem, made.example().sources);
  }
}

INSTANTIATE_TEST_SUITE_P(, EachFamily, testing::ValuesIn(cycle_families()));

TEST_F(Comparison, RandomProblemsHaveTheAnswersOfAnElimination) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Case given = random.make(random.shape(random.between(1, 300)), std::pow(100, seed % 5), seed % 3 * 0.2);
    const Result result = solve(given.problem(), given.sources(), {}, on_cuda);
    EXPECT_LE(error_in_free_cells(given, result.u, Circuit(given).solve()), 2e-6);
  }
}

TEST_F(Comparison, NoBitDependsOnTheOrderOfTheBlocks) {
  const std::array<Shape, 4> shapes{{{9, 7, 67}, {65, 63}, {5001}, {3, 31, 32}}};
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Case given = random.make(shapes[seed % 4], seed < 4 ? 1 : 100, seed % 3 * 0.2);
    const auto answer = [&](bool backwards) {
      emulator::machine.runs_backwards = backwards;
      return solve(given.problem(), given.sources(), {.tol = 1e-4}, on_cuda).u;
    };
    EXPECT_EQ(answer(false), answer(true));
  }
}

TEST_F(Comparison, AMostlyVoidGridWithSealedRegions) {
  Generator random(1);
  Case given = random.make({12, 15, 70}, 10, 0.93);
  given.c.clear();
  ASSERT_EQ(Solver(given.problem()).levels()[0].kind, "graph");
  ASSERT_GT(solve(given.problem(), given.sources(), {.imbalance = Imbalance::remove}).sealed_regions, 1);
  expect_alike(given.problem(), given.sources());
}

// Its aggregates are not the CPU's, so it is another cycle of the same worth.
TEST_F(Comparison, TheCycleAsAPreconditioner) {
  for (const double void_share : {0.4, 0.93}) {
    Generator random(1);
    const Case given = random.make({12, 15, 70}, 10, void_share);
    const auto product = [&](const SetupOptions& setup, const std::vector<double>& left, const std::vector<double>& r) {
      std::vector<double> z(r.size());
      Solver(given.problem(), setup).precondition(given.field(r), z);
      return std::inner_product(left.begin(), left.end(), z.begin(), 0.0);
    };
    const double ff = product(on_cuda, given.f, given.f);
    const double vv = product(on_cuda, given.value, given.value);
    EXPECT_NEAR(product(on_cuda, given.value, given.f), product(on_cuda, given.f, given.value),
                1e-5 * std::sqrt(ff * vv));
    EXPECT_NEAR(vv / product({}, given.value, given.value), 1, 0.2);
  }
}

TEST_F(Comparison, FacesOnASealedBoxWithLongRows) {
  std::vector<double> values(2000);
  Generator random(2);
  std::ranges::generate(values, [&] { return random.between(1, 3); });
  const Shape shape{5, 301};
  const Problem problem{.shape = shape,
                        .faces = {Field(values.data(), {4, 301}), Field(values.data(), {5, 302})},
                        .sides = {{Neumann{1}, Neumann{Field(values.data(), {301})}}, Neumann{}}};
  expect_alike(problem, {.f = Field(values.data(), shape), .guess = 1.0});
}

TEST_F(Comparison, EachMethodAndNetwork) {
  const MadeProblem made = family("electrodes-2d", 11);
  const auto [problem, sources] = made.example();
  for (const char* method : {"unfixed-bias", "multigrid", "cg", "chebyshev", "sor", "gauss-seidel", "jacobi"}) {
    SCOPED_TRACE(method);
    expect_alike(problem, sources, {.method = method});
  }
  expect_alike(problem, sources, {.method = "unfixed-bias", .model = Model("unet2")});
  const MadeProblem solid = family("box-3d", 7);
  expect_alike(solid.example().problem, solid.example().sources,
               {.method = "unfixed-bias", .model = Model("unet3-3d")});
}

TEST_F(Comparison, Waves) {
  for (const Shape& shape : {Shape{45, 51}, Shape{7, 6}}) {
    expect_alike({.shape = shape, .c = -0.03, .sides = {Dirichlet{1}}}, {.f = 1.0});
  }
}

TEST_F(Comparison, TortuosityAndItsFieldsAndTheTensor) {
  const MadeProblem made = family("pores-2d", 45);
  const Field image(made.cells.data(), made.shape);
  const std::array phases{Phase::label(void_cell, 0.1), Phase::label(free_cell)};
  for (const auto some : {std::span<const Phase>(phases), std::span<const Phase>(phases).first(1)}) {
    TransportOptions options{.axis = 1, .tol = 1e-12, .fields = true};
    const Transport flow = tortuosity(image, some, options);
    const Tensor tensor = conductivity_tensor(image, some, options);
    options.device = "cuda";
    const Transport found = tortuosity(image, some, options);
    EXPECT_NEAR(found.d_eff, flow.d_eff, 1e-10);
    EXPECT_EQ(found.through, flow.through);
    EXPECT_LE(distance(found.potential, flow.potential), 1e-5);
    EXPECT_LE(distance(found.flux[0], flow.flux[0]), 1e-4);
    EXPECT_LE(distance(conductivity_tensor(image, some, options).d_eff[0], tensor.d_eff[0]), 1e-8);
  }
}

TEST_F(Comparison, HeatStepsThatRingAndChangeTheirSides) {
  const MadeProblem made = family("composite-2d", 21);
  std::vector<double> initial(made.cells.size());
  initial[initial.size() / 2] = 1;
  const auto run = [&](const SetupOptions& setup) {
    const Field k(made.k.data(), made.shape);
    Heat heat({.shape = made.shape}, {.dt = 5, .rho = k, .initial = Field(initial.data(), made.shape), .setup = setup});
    EXPECT_TRUE(heat.step().damped);
    heat.set_dt(2);
    heat.step([](double time) { return Forcing{.f = 1.0, .sides = {Robin{2.0, time}}}; });
    std::vector<double> state(heat.u().begin(), heat.u().end());
    state.insert(state.end(), {heat.content() / 1e6, heat.flux().sides[0][0]});
    return state;
  };
  EXPECT_LE(distance(run(on_cuda), run({})), 1e-7);
}

TEST_F(Comparison, UpdatesFluxesAndGradients) {
  Generator random(3);
  const Case first = random.make({9, 5, 11}, 1, 0);
  const Case second = random.make({9, 5, 11}, 100, 0.1);
  const auto run = [&](const SetupOptions& setup) {
    Solver solver(first.problem(), setup);
    const Problem next = second.problem();
    solver.update({.cells = next.cells, .k = next.k, .c = next.c, .spacing = next.spacing, .sides = next.sides});
    const std::vector<double> u = solver.solve(second.sources(), {.tol = 1e-11}).u;
    return std::array{solver.flux(second.field(u)).faces[1], solver.gradient(second.field(u), 1.0).k[0]};
  };
  const auto expected = run({});
  const auto found = run(on_cuda);
  EXPECT_LE(distance(found[0], expected[0]), 1e-7);
  EXPECT_LE(distance(found[1], expected[1]), 1e-5);
}

}  // namespace
}  // namespace multirung::test
