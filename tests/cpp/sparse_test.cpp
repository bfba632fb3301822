// The solvers for matrices on seeded random ones, against the answer that made each right side.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <multirung/slides.hpp>
#include <multirung/sparse.hpp>
#include <numeric>
#include <random>

namespace multirung::sparse {
namespace {

/// A sum of terms (u_i - s u_j)^2 over the links of a lattice with holes, with a ground everywhere. Where s is always 1
/// it is a network. Some entries that are 0 lack their mirror images.
std::vector<Entry> random_entries(Index size, bool is_network, std::mt19937& random) {
  std::uniform_real_distribution<double> unit;
  std::vector<Index> label(size);
  std::ranges::iota(label, 0);
  if (random() % 2 == 0) std::ranges::shuffle(label, random);
  const Index width = 2 + static_cast<Index>(random() % 30);
  std::vector<Entry> entries;
  for (Index place = 0; place < size; ++place) {
    const Index i = label[place];
    entries.push_back({i, i, 1e-2});
    if (place % 97 == 0) entries.push_back({i, label[random() % size], 0});
    for (const Index reach : {Index{1}, width, width * width}) {
      if (place + reach >= size || unit(random) < 0.2) continue;
      const Index j = label[place + reach];
      const double g = std::pow(100, unit(random));
      const double s = is_network ? 1 : 2 * unit(random) - 0.5;
      entries.insert(entries.end(), {{i, i, g}, {j, j, g * s * s}, {i, j, -g * s}, {j, i, -g * s}});
    }
  }
  return entries;
}

double relative_distance(std::span<const double> u, std::span<const double> expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    difference += std::pow(u[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(difference / size);
}

TEST(SparseSolver, RandomMatricesOnEveryRoute) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    std::mt19937 random(seed);
    const Index size = 1 + static_cast<Index>(random() % (seed < 6 ? 60 : 4000));
    const std::vector<Entry> entries = random_entries(size, seed % 2 == 0, random);
    std::vector<double> x(size);
    std::ranges::generate(x, [&] { return std::normal_distribution<double>()(random); });
    std::vector<double> b(size);
    for (const Entry& entry : entries) b[entry.row] += entry.value * x[entry.column];
    const Matrix A(size, size, entries, 1 + static_cast<int>(seed % 3));
    for (const char* method : {"auto", "amg", "cholesky"}) {
      EXPECT_LE(relative_distance(solve(A, b, {}, {method}).u, x), 1e-6) << "seed " << seed << ", " << method;
    }
    const Solver schwarz(successive(A, blocks(A, 50, 1), Sweep::symmetric));
    EXPECT_LE(relative_distance(schwarz.solve(b).u, x), 1e-6) << "seed " << seed;
  }
}

TEST(SparseSolver, ViewsOfEitherWidthInAnyOrder) {
  // [2 -1; -1 2], with a row out of order and an entry in two parts.
  const std::vector<double> values{-1, 2, -1, 0.5, 1.5};
  const auto answer = [&]<class Integer>(Integer) {
    const std::vector<Integer> starts{0, 2, 5};
    const std::vector<Integer> indices{1, 0, 0, 1, 1};
    return solve(Matrix::borrow(CsrView<Integer>{2, 2, starts, indices, values}), std::vector{0.0, 3.0}).u;
  };
  EXPECT_LE(relative_distance(answer(std::int32_t{}), std::vector{1.0, 2.0}), 1e-14);
  EXPECT_LE(relative_distance(answer(std::int64_t{}), std::vector{1.0, 2.0}), 1e-14);
}

TEST(SparseSolver, MalformedViewsAreRefused) {
  using Numbers = std::vector<std::int64_t>;
  const auto read = [](const Numbers& starts, const Numbers& indices, const std::vector<double>& values) {
    return Matrix(CsrView<std::int64_t>{2, 2, starts, indices, values});
  };
  EXPECT_THROW(read({0, 2}, {0, 1}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(read({0, 2, 1}, {0, 1}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(read({0, 1, 3}, {0, 1}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(read({0, 1, 2}, {0, 1 + (Index{1} << 32)}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(read({0, 1, 2}, {-1, 1}, {1, 1}), std::invalid_argument);
  EXPECT_THROW(read({0, 1, 2}, {0, 1}, {1, NAN}), std::invalid_argument);
  EXPECT_THROW(read({0, 2, 2}, {0, 0}, {1e308, 1e308}), std::invalid_argument);
}

TEST(SparseSolver, AMatrixWithNoRows) {
  for (const char* method : {"auto", "amg", "cholesky"}) {
    EXPECT_TRUE(solve(Matrix(0, 0, {}), {}, {}, {method}).u.empty());
  }
}

TEST(SparseSolver, ACancelledFactorisationLeavesTheSolverUsable) {
  const slides::Cube cube = slides::curl_cube(13, 1, 1e-3);
  const Matrix larger = slides::curl_cube(19, 1, 1e-3).matrix;
  struct Cancelled {};
  const auto in_set_up = [](const Progress&) { throw Cancelled(); };
  EXPECT_THROW(Solver(cube.matrix, {"cholesky", {}, in_set_up}), Cancelled);

  const Solver solver(larger);
  const std::vector<double> b(larger.rows(), 1);
  int latest = 0;
  const auto on_giving_up = [&](const Progress& progress) {
    if (progress.iteration < std::exchange(latest, progress.iteration)) throw Cancelled();
  };
  EXPECT_THROW((void)solver.solve(b, {.monitor = on_giving_up}), Cancelled);
  EXPECT_EQ(solver.levels().front().kind, "smoothed");
  EXPECT_THROW((void)solver.solve(b, {.max_iterations = 1}), ConvergenceError);
}

}  // namespace
}  // namespace multirung::sparse
