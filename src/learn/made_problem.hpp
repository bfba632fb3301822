// A built-in problem, which owns its arrays.
#pragma once

#include <multirung/learning.hpp>
#include <vector>

#include "backend/cells.hpp"

namespace multirung {

inline Shape cube_of(int axes, Index n) { return axes == 3 ? Shape{n, n, n} : Shape{n, n}; }

/// On a square or a cube. A place in a square is {row, 0, column}.
struct MadeProblem {
  MadeProblem(int axes, Index n)
      : extents{n, axes == 3 ? n : 1, n},
        shape(cube_of(axes, n)),
        cells(shape.count(), free_cell),
        f(cells.size()),
        value(cells.size()) {}

  [[nodiscard]] Index at(const Triple& cell) const { return (cell[0] * extents[1] + cell[1]) * extents[2] + cell[2]; }

  void fix(const Triple& cell, double held) {
    cells[at(cell)] = fixed_cell;
    value[at(cell)] = held;
  }

  /// Fixes the outermost cells, with the next of `held()` on each side.
  template <class Held>
  void fix_rim(const Held& held) {
    for (int axis = 0; axis < 3; ++axis) {
      for (Index end = 0; end < 2 && extents[axis] > 1; ++end) {
        const double side = held(end);
        for_each_cell(with(extents, axis, 1),
                      [&](const Triple& cell) { fix(with(cell, axis, end * (extents[axis] - 1)), side); });
      }
    }
  }

  [[nodiscard]] double squared_distance(const Triple& cell, const std::array<double, 3>& to) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double difference = extents[axis] > 1 ? static_cast<double>(cell[axis]) - to[axis] : 0;
      sum += difference * difference;
    }
    return sum;
  }

  /// It views this.
  [[nodiscard]] Example example() const {
    Example made{{.cells = Field(cells.data(), shape), .c = c, .spacing = spacing, .sides = sides},
                 {Field(f.data(), shape), Field(value.data(), shape)}};
    if (!k.empty()) made.problem.k = {Field(k.data(), shape)};
    return made;
  }

  Triple extents;
  Shape shape;
  std::vector<std::uint8_t> cells;
  std::vector<double> f;
  std::vector<double> value;
  std::vector<double> k;
  double c = 0;
  std::vector<double> spacing;
  std::vector<Sides> sides;
};

}  // namespace multirung
