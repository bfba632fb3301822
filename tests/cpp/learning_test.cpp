// The adjoint against finite differences, the paper's baselines, and each trainer and method under the sanitizers.
#include <gtest/gtest.h>

#include <multirung/multirung.hpp>

#include "learn/bfgs.hpp"
#include "learn/error_run.hpp"
#include "learn/protocol.hpp"
#include "learn/unrolled.hpp"

namespace multirung {
namespace {

void check_gradient(const std::string& kind, int axes, Loss loss) {
  SCOPED_TRACE(kind + " with " + std::to_string(axes) + " axes");
  Random random(3);
  PaperProblem made(Setting::l_shape, axes, axes == 2 ? 22 : 11, random);
  for (std::size_t i = 0; i < made.cells.size(); ++i) made.k.push_back(random.between(0.5, 2));
  const GridSolver solver = shifted_solver(made.example().problem, 0.01, 1);
  ModelWeights model{Architecture::named(kind)};
  model.axes = axes;
  std::vector<float> weights(model.architecture.kernels() * model.kernel_size());
  for (float& weight : weights) weight = static_cast<float>(random.between(-0.5, 2) / model.kernel_size());
  weights.push_back(0.4F);

  Unrolled unrolled(solver, model);
  CellValues first = normal_noise(solver.medium().n, random);
  for (Index i = 0; i < first.values.size(); ++i) first.values[i] += 3;
  Buffer<float> tape;
  std::vector<double> gradient(weights.size());
  unrolled.loss(loss, weights, first, 5, gradient, tape);

  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    constexpr float step = 1.0F / 256;
    const auto loss_at = [&](float shift) {
      std::vector<float> shifted = weights;
      shifted[i] += shift;
      return unrolled.loss(loss, shifted, first, 5, {}, tape);
    };
    const double difference = (loss_at(step) - loss_at(-step)) / (2 * step);
    error = std::max(error, std::abs(gradient[i] - difference));
    size = std::max(size, std::abs(difference));
  }
  EXPECT_LT(error, 1e-3 * size);
}

TEST(Learning, TheGradientIsThatOfFiniteDifferences) {
  for (const Loss loss : {Loss::squared_error, Loss::log_rate}) {
    for (const char* kind : {"conv1", "conv3", "unet3"}) check_gradient(kind, 2, loss);
  }
  for (const char* kind : {"conv2", "unet2"}) check_gradient(kind, 3, Loss::log_rate);
}

TEST(Learning, BfgsFindsTheMinimumOfRosenbrocksValley) {
  const auto valley = [](const Bfgs::Vector& x) {
    return std::pow(1 - x[0], 2) + 100 * std::pow(x[1] - x[0] * x[0], 2);
  };
  const auto slope = [](const Bfgs::Vector& x) {
    const double across = 200 * (x[1] - x[0] * x[0]);
    return Bfgs::Vector{2 * (x[0] - 1) - 2 * x[0] * across, across};
  };
  Bfgs::Vector x{-1.2, 1};
  Bfgs bfgs(2);
  for (int step = 0; step < 100; ++step) bfgs.step(x, valley(x), slope(x), valley);
  EXPECT_NEAR(x[0], 1, 1e-6);
  EXPECT_NEAR(x[1], 1, 1e-6);
}

TEST(Learning, ThePapersMultigridStallsShortOfAnAnswerWithASource) {
  Random random(1);
  const Instance instance({Setting::source, 2, 65, random}, {});
  const Instance::Run run = instance.run_multigrid(3, 0.3);
  EXPECT_LT(run.iterations, instance.run({{.method = "jacobi"}, 2}, 0.3).iterations / 20);
}

TEST(Learning, EachKindOfModelTrainsAndSolves) {
  Random random(1);
  const PaperProblem made(Setting::cylinders, 2, 33, random);
  const Example example = made.example();
  const Result direct = solve(example.problem, example.sources, {.tol = 1e-12});
  for (const std::string kind : {"cycle", "conv2", "unet2"}) {
    const Training training = train({&example, 1}, {.kind = kind, .steps = kind == "cycle" ? 2 : 20});
    EXPECT_LE(training.rate, training.start_rate);
    const SetupOptions options{.method = "unfixed-bias", .model = Model::parse(training.model.text())};
    EXPECT_TRUE(certify(example.problem, options, 64).converges) << kind;
    const Result found = Solver(example.problem, options).solve(example.sources);
    for (std::size_t i = 0; i < found.u.size(); ++i) ASSERT_NEAR(found.u[i], direct.u[i], 1e-6) << kind;
  }
}

TEST(Learning, EachFamilyCanBeTrainedOn) {
  const Training training = train({}, {.size = 17, .steps = 0});
  EXPECT_LT(training.start_rate, 0.2);
  EXPECT_EQ(training.model.text(), Model("classical").text());
}

TEST(Methods, EachSolvesAPeriodicSlabWithALinearAnswer) {
  const Problem slab{.shape = {6, 7, 8}, .sides = {Periodic{}, Periodic{}, {Dirichlet{0}, Dirichlet{8}}}};
  for (const char* method : {"unfixed-bias", "multigrid", "cg", "chebyshev", "sor", "gauss-seidel", "jacobi"}) {
    const Result result = Solver(slab, {.method = method}).solve();
    for (std::size_t i = 0; i < result.u.size(); ++i)
      ASSERT_NEAR(result.u[i], static_cast<double>(i % 8) + 0.5, 1e-5) << method;
  }
}

}  // namespace
}  // namespace multirung
