// Seeded random problems.
#pragma once

#include <algorithm>
#include <random>

#include "circuit.hpp"

namespace multirung::test {

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  Index below(Index count) { return static_cast<Index>(random_() % count); }
  double between(double low, double high) { return low + (high - low) * std::ldexp(random_(), -32); }

  /// Of about so many cells, and often far from a cube.
  Shape shape(double cells) {
    std::vector<Index> extents(1 + below(3));
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      const auto left = static_cast<double>(extents.size() - axis);
      extents[axis] = std::max<Index>(1, std::lround(std::pow(cells, left == 1 ? 1 : between(0, 1.8) / left)));
      cells /= static_cast<double>(extents[axis]);
    }
    return Shape(extents);
  }

  Case make(const Shape& shape, double contrast, double void_share) {
    Case made;
    made.shape = shape;
    const Index size = shape.count();
    made.cells = patches<std::uint8_t>(shape, [&, fixed_share = below(2) * between(0, 0.05)] {
      return between(0, 1) < void_share ? void_cell : between(0, 1) < fixed_share ? fixed_cell : free_cell;
    });
    if (contrast > 1) {
      const Index steps = below(2) == 0 ? 1 : 1 + below(20);
      made.k = patches<double>(shape, [&] { return std::pow(contrast, 1.0 * below(steps + 1) / steps); });
    }
    if (below(3) == 0)
      made.c = patches<double>(shape, [&] { return below(9) == 0 ? std::pow(contrast, between(0, 1)) : 0; });
    for (Index i = 0, quiet = below(2); i < size; ++i) {
      made.f.push_back(quiet == 0 || i == size / 2 ? between(-1, 1) : 0);
      made.value.push_back(between(0, 1));
    }
    for (int axis = 0, equal = static_cast<int>(below(2)); axis < shape.rank(); ++axis) {
      made.spacing.push_back(equal == 1 ? 1 : std::pow(10, between(-0.5, 0.5)));
      made.sides.push_back(below(4) == 0 ? Sides(Periodic{}) : Sides{condition(), condition()});
    }
    Circuit::ground_every_region(made);
    return made;
  }

 private:
  Condition condition() {
    switch (below(5)) {
      case 0: return Robin{between(0.1, 2), between(0, 1)};
      case 1: return Neumann{between(-1, 1)};
      case 2: return Neumann{};
      default: return Dirichlet{between(0, 1)};
    }
  }

  /// Each cell mostly copies a neighbour before it, and else takes a new value.
  template <class T, class Draw>
  std::vector<T> patches(const Shape& shape, const Draw& draw) {
    const double fresh = std::pow(10, between(-1.5, 0));
    std::vector<T> values;
    for (Index i = 0; i < shape.count(); ++i) {
      const Index stride =
          std::accumulate(shape.begin() + 1 + below(shape.rank()), shape.end(), Index{1}, std::multiplies{});
      values.push_back(i < stride || between(0, 1) < fresh ? T{draw()} : values[i - stride]);
    }
    return values;
  }

  std::mt19937 random_;
};

inline double error_in_free_cells(const Case& given, const std::vector<double>& u, const std::vector<double>& exact) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    if (given.cells[i] != free_cell) continue;
    error += (u[i] - exact[i]) * (u[i] - exact[i]);
    size += exact[i] * exact[i];
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

}  // namespace multirung::test
