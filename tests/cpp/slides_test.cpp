#include <gtest/gtest.h>

#include <cmath>
#include <multirung/slides.hpp>
#include <numbers>

namespace multirung::slides {
namespace {

TEST(Slides, GalerkinsProductKeepsTheStencilOfTheSquare) {
  const Square square = unit_square(16);
  sparse::Matrix A = square.matrix;
  Index side = 15;
  for (const sparse::Matrix& P : square.prolongations) {
    A = P.transposed() * A * P;
    side /= 2;
    ASSERT_EQ(A.rows(), side * side);
    for (Index i = 0; i < A.rows(); ++i) {
      for (Index j = 0; j < A.rows(); ++j) {
        const Index steps = std::abs(i / side - j / side) + std::abs(i % side - j % side);
        ASSERT_EQ(A.at(i, j), steps == 0 ? 4 : -int{steps == 1});
      }
    }
  }
  EXPECT_EQ(side, 1);
}

TEST(Slides, GradientsInTheCubeHaveNoCurl) {
  const Cube cube = curl_cube(5, 1, 0);
  ASSERT_EQ(cube.matrix.rows(), 3 * 5 * 4 * 4);
  const Index vertices = cube.gradient.columns();
  std::vector<double> potential(vertices);
  for (Index vertex = 0; vertex < vertices; ++vertex) {
    potential[vertex] = std::sin(vertex);
    for (int axis = 0; axis < 3; ++axis)
      potential[vertex] *= std::sin(std::numbers::pi * cube.coordinates[axis * vertices + vertex]);
  }
  for (const double value : cube.matrix*(cube.gradient * potential)) EXPECT_NEAR(value, 0, 1e-12);
}

/// The field is sin(pi y) sin(pi z) along x.
TEST(Slides, TheLowestModeOfTheCube) {
  const Cube cube = curl_cube(4, 1, 0);
  std::vector<double> u(cube.matrix.rows());
  const std::array sine{std::sqrt(0.5), 1.0, std::sqrt(0.5)};
  for (Index edge = 0; edge < std::ssize(u) / 3; ++edge) u[edge] = sine[edge / 3 % 3] * sine[edge % 3];
  const std::vector<double> stiffness = cube.matrix * u;
  const std::vector<double> mass = curl_cube(4, 0, 1).matrix * u;
  for (std::size_t edge = 0; edge < u.size(); ++edge) EXPECT_NEAR(stiffness[edge], 20.77328401 * mass[edge], 1e-8);
}

TEST(Slides, RefusesBadArguments) {
  EXPECT_THROW(unit_square(12), std::invalid_argument);
  EXPECT_THROW(curl_cube(1), std::invalid_argument);
  EXPECT_THROW(curl_cube(4, -1), std::invalid_argument);
  EXPECT_THROW(reproduce_table("1"), std::invalid_argument);
}

}  // namespace
}  // namespace multirung::slides
