// What makes the solver fast: which levels it builds, and counts that do not grow with the grid.
#include <gtest/gtest.h>

#include <algorithm>
#include <multirung/multirung.hpp>
#include <numeric>
#include <random>

namespace multirung {
namespace {

int iterations(const Shape& shape, const Sides& sides, const std::vector<double>& spacing = {}) {
  std::mt19937 random(1);
  std::vector<float> f(shape.count());
  for (float& value : f) value = static_cast<float>(random() % 2001) - 1000;
  return solve({.spacing = spacing, .sides = {sides}}, {.f = Field(f.data(), shape)}, {.imbalance = Imbalance::remove})
      .iterations;
}

TEST(Cycle, AnOpenBoxTakesFewIterationsAtAnySize) {
  for (const Sides& sides : {Sides(Dirichlet{}), Sides(Neumann{}), Sides(Periodic{}), Sides(Robin{0.5, 0})}) {
    for (const Shape& shape : {Shape{33, 31}, Shape{257, 300}, Shape{17, 16, 15}, Shape{45, 48, 65}, Shape{4000, 40}}) {
      EXPECT_LE(iterations(shape, sides), 9) << to_string(shape);
    }
  }
}

TEST(Cycle, ALongSealedLineConverges) {
  for (const Sides& sides : {Sides(Neumann{}), Sides(Periodic{})}) {
    for (const Shape& shape : {Shape{50000}, Shape{20000, 4}, Shape{3, 3, 9000}}) {
      EXPECT_LE(iterations(shape, sides), 12) << to_string(shape);
    }
  }
}

TEST(Cycle, FlatCellsAreCoarsenedAlongTheirShortAxisFirst) {
  const Solver solver({.shape = {32, 32, 32}, .spacing = {4, 1, 4}, .sides = {Dirichlet{}}});
  const std::vector<LevelInfo> levels = solver.levels();
  EXPECT_EQ(levels[1].shape, (Shape{32, 16, 32}));
  EXPECT_EQ(levels[2].shape, (Shape{32, 8, 32}));
  EXPECT_EQ(levels[3].shape, (Shape{16, 4, 16}));
  EXPECT_LE(iterations({32, 32, 32}, Dirichlet{}, {4, 1, 4}), 9);
}

TEST(Cycle, AWallIsNeverCoarsenedAway) {
  // Two rooms, joined by a door in the first row. Blocks straddle the wall from the second coarsening on.
  constexpr Index n = 128;
  std::vector<std::uint8_t> cells(n * n, free_cell);
  for (Index row = 1; row < n; ++row) cells[row * n + 61] = void_cell;
  const Solver solver({.cells = Field(cells.data(), {n, n}), .sides = {Neumann{}, {Dirichlet{0}, Dirichlet{1}}}});
  EXPECT_EQ(solver.levels()[1].kind, "variable grid");
  EXPECT_EQ(solver.levels()[2].kind, "graph");
  EXPECT_EQ(solver.levels()[2].unknowns, n / 4 * (n / 4) + n / 4 - 1);
  EXPECT_LE(solver.solve().iterations, 11);
}

TEST(Cycle, AMostlyVoidGridCostsMemoryByItsCells) {
  // Rods along the diagonals of every tenth plane.
  constexpr Index n = 100;
  std::vector<std::uint8_t> cells(n * n * n);
  for (Index i = 0; i < n * n * n; ++i) cells[i] = i / n / n % 10 == 0 && (i / n + i) % 10 < 2 ? free_cell : void_cell;
  const Solver solver({.cells = Field(cells.data(), {n, n, n}), .sides = {Dirichlet{}}});
  const LevelInfo finest = solver.levels()[0];
  EXPECT_EQ(finest.unknowns, n * n * n / 50);
  EXPECT_LE(finest.bytes, 80 * finest.unknowns);
  EXPECT_LE(solver.solve({.f = 1}).iterations, 20);
}

TEST(Cycle, AsAPreconditionerItIsSymmetricAndMayWorkInPlace) {
  const Shape shape{70, 9, 11};
  std::mt19937 random(1);
  std::vector<std::uint8_t> cells(shape.count());
  std::vector<double> x(shape.count());
  std::vector<double> y(shape.count());
  for (std::uint8_t& cell : cells) cell = random() % 2 == 0 ? free_cell : void_cell;
  for (auto* values : {&x, &y}) std::ranges::generate(*values, [&] { return random() % 9; });
  const Solver solver({.cells = Field(cells.data(), shape), .sides = {Periodic{}}});
  EXPECT_EQ(solver.free_cells(), cells);

  const auto product = [&](const std::vector<double>& left, std::vector<double> right) {
    solver.precondition(Field(right.data(), shape), right);
    return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
  };
  EXPECT_NEAR(product(x, y), product(y, x), 1e-6 * product(x, x));
  EXPECT_GT(product(x, x), 0);
  EXPECT_THROW(solver.precondition(1, std::span(x).first(5)), std::invalid_argument);
}

}  // namespace
}  // namespace multirung
