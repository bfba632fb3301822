// The slides' parameter counts and theorems, the gradients, and the batches.
#include <ATen/core/grad_mode.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/tensor.h>
#include <gtest/gtest.h>

#include <numeric>

#include "learn/random.hpp"
#include "mgnet/classifier.hpp"
#include "mgnet/torch/batches.hpp"
#include "mgnet/torch/network.hpp"

namespace multirung::mgnet {
namespace {

const io::Extents cifar{3, 32, 32};

Index parameters_of(std::string_view preset, Index classes) {
  return count_parameters(named_architecture(preset, cifar), cifar, classes);
}

Tensor random_tensor(const io::Extents& extents, std::uint64_t seed) {
  Random random(seed);
  std::vector<double> values(io::element_count(extents));
  for (double& value : values) value = random.between(-1, 1);
  return at::tensor(values, at::kDouble).view(extents);
}

/// In double precision, and the same for each name.
Tensor weight_by_name(const WeightRequest& request) {
  const std::uint64_t seed = std::accumulate(request.name.begin(), request.name.end(), std::uint64_t{0},
                                             [](std::uint64_t hash, char letter) { return 131 * hash + letter; });
  return random_tensor(request.extents, seed).mul(0.3).add((request.low + request.high) / 2);
}

double distance(const Tensor& a, const Tensor& b) { return a.sub(b).abs().max().item<double>(); }

TEST(Parameters, OfMgNet) {
  EXPECT_EQ(parameters_of("mgnet-256", 10), 8'278'794);
  EXPECT_EQ(parameters_of("mgnet-256", 100), 8'301'924);
  EXPECT_EQ(parameters_of("mgnet-512", 100), 33'118'820);
  EXPECT_EQ(parameters_of("mgnet-1024", 100), 132'297'828);
  EXPECT_EQ(parameters_of("mgnet-imagenet", 1000), 13'030'696);
  EXPECT_EQ(parameters_of("mgnet-imagenet-large", 1000), 71'270'504);
}

TEST(Parameters, OfTheResNets) {
  struct Row {
    bool shares_a, shares_b, has_strided_b;
    Index of_18, of_34;
  };
  for (const Row& row :
       {Row{false, false, true, 11'220'132, 21'328'292}, Row{true, false, true, 8'086'692, 13'144'484},
        Row{false, true, true, 11'183'268, 16'241'060}, Row{true, true, true, 8'049'828, 8'057'252},
        Row{false, true, false, 9'634'980, 14'692'772}, Row{true, true, false, 6'501'540, 6'508'964}}) {
    for (const std::string name : {"resnet18", "resnet34", "preact-resnet18", "preact-resnet34"}) {
      Architecture architecture = named_architecture(name, cifar);
      architecture.shares_a = row.shares_a;
      architecture.shares_b = row.shares_b;
      architecture.has_strided_b = row.has_strided_b;
      // After the shortcut, a pre-act ResNet's first norm on each coarser level is as wide as that level.
      const Index wider_norms = name.starts_with("preact") && !row.has_strided_b ? 2 * (64 + 128 + 256) : 0;
      EXPECT_EQ(count_parameters(architecture, cifar, 100),
                (name.ends_with("18") ? row.of_18 : row.of_34) + wider_norms)
          << to_string(architecture);
    }
  }
  EXPECT_EQ(parameters_of("resnet18-imagenet", 1000), 11'689'512);  // As in torchvision.
}

/// The unknowns of a square, with zeros round them. It knows nothing of LibTorch.
struct Square {
  explicit Square(Index side) : n(side), values(side * side) {}
  [[nodiscard]] double operator()(Index i, Index j) const {
    return std::min(i, j) < 0 || std::max(i, j) >= n ? 0 : values[i * n + j];
  }

  Index n;
  std::vector<double> values;
};

template <class Formula>
Square tabulate(Index side, const Formula& formula) {
  Square square(side);
  for (Index cell = 0; cell < side * side; ++cell) square.values[cell] = formula(cell / side, cell % side);
  return square;
}

double laplacian(const Square& u, Index i, Index j) {
  return 4 * u(i, j) - u(i - 1, j) - u(i + 1, j) - u(i, j - 1) - u(i, j + 1);
}

/// The transpose of linear interpolation on triangles.
double restricted(const Square& r, Index i, Index j) {
  return r(i, j) + (r(i - 1, j) + r(i + 1, j) + r(i, j - 1) + r(i, j + 1) + r(i - 1, j + 1) + r(i + 1, j - 1)) / 2;
}

Map fixed_kernel(const std::vector<double>& stencil, Index stride = 1) {
  return [kernel = at::tensor(stencil, at::kDouble).view({1, 1, 3, 3}), stride](const Tensor& x) {
    return at::conv2d(x, kernel, {}, stride, stride == 1 ? 1 : 0);
  };
}

TEST(Theorems, LinearMgNetWithFixedKernelsIsTheDescentOfAVCycle) {
  constexpr double jacobi = 0.7 / 4;
  // The coarse start is nothing, as in the usual cycle, or the fine values at the coarse points.
  for (const double injection : {0.0, 1.0}) {
    Random random(1);
    Square g = tabulate(31, [&](Index, Index) { return random.normal(); });
    Square u(g.n);
    const Tensor image = at::tensor(g.values, at::kDouble).view({1, 1, g.n, g.n});
    Block smoothing;
    smoothing.B = fixed_kernel({0, 0, 0, 0, jacobi, 0, 0, 0, 0});
    smoothing.A = fixed_kernel({0, -1, 0, -1, 4, -1, 0, -1, 0});
    std::vector<Level> levels(1);
    levels[0].blocks.assign(2, smoothing);
    Level coarse = levels[0];
    coarse.R = fixed_kernel({0, 0.5, 0.5, 0.5, 1, 0.5, 0.5, 0.5, 0}, 2);
    coarse.Pi = fixed_kernel({0, 0, 0, 0, injection, 0, 0, 0, 0}, 2);
    while (u.n > 0) {
      for (int step = 0; step < 2; ++step) {
        u = tabulate(u.n, [&](Index i, Index j) { return u(i, j) + jacobi * (g(i, j) - laplacian(u, i, j)); });
      }
      EXPECT_LT(distance(solution(levels, image).flatten(), at::tensor(u.values, at::kDouble)), 1e-13) << u.n;

      const Square r = tabulate(u.n, [&](Index i, Index j) { return g(i, j) - laplacian(u, i, j); });
      u = tabulate(u.n / 2, [&](Index i, Index j) { return injection * u(2 * i + 1, 2 * j + 1); });
      g = tabulate(u.n, [&](Index i, Index j) { return restricted(r, 2 * i + 1, 2 * j + 1) + laplacian(u, i, j); });
      levels.push_back(coarse);
    }
    EXPECT_EQ(levels.size(), 6);
  }
}

TEST(Theorems, TheResidualsOfMgNetAreAPreActResNet) {
  const io::Extents shape{4, 9, 8};
  const Network mgnet({Family::mgnet, {3, 2}, {4, 6}, true, false}, shape, 2, weight_by_name);
  const Network resnet(
      {Family::preact_resnet, {3, 2}, {4, 6}, true, false}, shape, 2,
      [](const WeightRequest& request) { return weight_by_name(request).mul(request.name.contains(".A.") ? -1 : 1); });

  Tensor g = random_tensor({5, 4, 9, 8}, 1);
  Tensor u = g.mul(0);
  for (const Index index : {0, 1}) {
    const Level& level = mgnet.levels()[index];
    const Map& A = level.blocks[0].A;
    if (index > 0) {
      const Tensor r = g.sub(mgnet.levels()[0].blocks[0].A(u));
      u = level.Pi(u);
      g = level.R(r).add(A(u));
    }
    const Tensor first_residual = g.sub(A(u));
    Level so_far;
    for (const Block& block : level.blocks) {
      u = u.add(block.correction(g.sub(A(u))));
      so_far.blocks.push_back(resnet.levels()[index].blocks[so_far.blocks.size()]);
      EXPECT_LT(distance(g.sub(A(u)), residual({&so_far, 1}, first_residual)), 1e-12);
    }
    EXPECT_GT(distance(g.sub(A(u)), first_residual), 1);
  }
  EXPECT_LT(distance(solution(mgnet.levels(), random_tensor({5, 4, 9, 8}, 1)), u), 1e-12);
}

TEST(Gradients, MatchFiniteDifferences) {
  for (const Family family : {Family::mgnet, Family::resnet, Family::preact_resnet}) {
    for (const io::Extents& batch : {io::Extents{4, 2, 7}, io::Extents{4, 2, 5, 6}}) {
      const Network network({family, {2, 2}, {3, 4}, true, true, family == Family::resnet},
                            {batch.begin() + 1, batch.end()}, 3, weight_by_name);
      const Tensor samples = random_tensor(batch, 1);
      const Tensor labels = at::tensor({0, 1, 2, 1}, at::kLong);
      const auto loss = [&] { return at::cross_entropy_loss(network.logits(samples), labels); };
      loss().backward();
      for (const auto& [name, parameter] : network.parameters()) {
        constexpr double h = 1e-7;
        const Tensor values = parameter.detach();
        const Tensor direction = random_tensor(values.sizes().vec(), 2);
        values.add_(direction, h);
        const auto above = loss().item<double>();
        values.add_(direction, -2 * h);
        const auto below = loss().item<double>();
        values.add_(direction, h);
        EXPECT_NEAR(parameter.grad().mul(direction).sum().item<double>(), (above - below) / (2 * h), 1e-6) << name;
      }
    }
  }
}

/// Only single precision reaches oneDNN, whose kernels differ with the number of channels.
TEST(Gradients, AreTheSameInTheLayoutAndPrecisionOfTraining) {
  const io::Extents shape{3, 32, 32};
  const Tensor labels = at::tensor({0, 1, 2, 1}, at::kLong);
  for (const Family family : {Family::mgnet, Family::preact_resnet}) {
    const auto gradients = [&](const Map& convert) {
      const Network network({family, {2, 2, 2, 2}, {4, 9, 16, 5}, true, false, family != Family::mgnet}, shape, 3,
                            [&](const WeightRequest& request) { return convert(weight_by_name(request)); });
      at::cross_entropy_loss(network.logits(convert(random_tensor({4, 3, 32, 32}, 1))), labels).backward();
      return network.parameters();
    };
    const NamedTensors exact = gradients(identity);
    const NamedTensors rounded = gradients([](const Tensor& x) {
      return x.to(at::kFloat, false, true,
                  x.dim() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
    });
    for (const auto& [name, parameter] : exact) {
      EXPECT_LT(distance(rounded.at(name).grad(), parameter.grad()),
                1e-6 + 1e-3 * parameter.grad().norm().item<double>())
          << name;
    }
  }
}

TEST(Batches, AreShiftedFlippedAndNormalised) {
  const io::Buffer<std::uint8_t> values(2 * 3 * 4 * 2);
  std::iota(values.data(), values.data() + values.span().size(), 1);
  const Normalisation normalisation{{1, 3}, {2, 4}};
  // Sample 1, a row further down; and reversed, a column further left.
  const std::array draws{Draw{1, 2, 1}, Draw{0, 1, 3}};
  for (const bool pads_with_zeros : {false, true}) {
    const io::Dataset images{io::Array(values, {2, 3, 4, 2})};
    const Batches batches(images, normalisation, {.shift = 1, .pads_with_zeros = pads_with_zeros}, at::kCPU);
    const Tensor second_channel = batches.altered(batches.list(draws)).select(1, 1).mul(4).add(3);
    const auto edge = [&](double value) { return pads_with_zeros ? 0 : value; };
    const std::vector<double> expected{34,       36,       38,       40,       42, 44, 46, 48,
                                       edge(42), edge(44), edge(46), edge(48), 6,  4,  2,  edge(2),
                                       14,       12,       10,       edge(10), 22, 20, 18, edge(18)};
    EXPECT_EQ(distance(second_channel.flatten(), at::tensor(expected, at::kDouble)), 0);
  }
  const io::Dataset signals{io::Array(values, {6, 4, 2})};
  const Batches batches(signals, normalisation, {.shift = 1, .pads_with_zeros = true}, at::kCPU);
  const std::array one_on{Draw{1, 0, 2}};
  const Tensor first_channel = batches.altered(batches.list(one_on)).select(1, 0).mul(2).add(1);
  EXPECT_EQ(distance(first_channel, at::tensor({11, 13, 15, 0}, at::kDouble)), 0);
}

}  // namespace
}  // namespace multirung::mgnet
