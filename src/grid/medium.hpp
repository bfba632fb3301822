// A problem's left side, checked and held in double precision: the authority on what A is.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <multirung/problem.hpp>
#include <optional>
#include <vector>

#include "backend/layout.hpp"
#include "backend/memory.hpp"
#include "backend/threads.hpp"
#include "grid/frame.hpp"
#include "grid/waves.hpp"

namespace multirung {

/// The medium's arrays lie in natural order, inside a layer of ghost cells that are void or periodic copies.
struct PaddedBox {
  explicit PaddedBox(const Triple& extents);
  [[nodiscard]] Index at(const Triple& cell) const {
    return origin + cell[0] * stride[0] + cell[1] * stride[1] + cell[2];
  }

  Triple stride;  ///< 0 along an axis of one cell, which has no ghosts.
  Index origin = 1;
  Index size;
};

/// What a side of the grid does to the layer of cells beside it: it adds drive - conductance u to each one's balance.
struct Side {
  /// The place of a cell in the arrays below, which are empty where they would be all zero.
  [[nodiscard]] Index at(const Triple& cell) const { return offset(cell, stride); }

  int axis = 0;
  int end = 0;  ///< 0 is low, and 1 high.
  Index layer = 0;
  Triple stride{};
  bool is_dirichlet = false;
  bool is_robin = false;
  std::vector<double> conductance{};
  std::vector<double> drive{};
  /// Their derivatives by the k of the outer face.
  std::vector<double> conductance_slope{};
  std::vector<double> drive_slope{};
};

/// Which finite values a coefficient may have.
enum class Sign { any, not_negative };

inline bool is_allowed(double value, Sign sign) { return std::isfinite(value) && (value >= 0 || sign == Sign::any); }

constexpr std::string_view remedy_for(Sign sign) {
  return sign == Sign::any ? "it must be finite" : "it must be finite and at least 0";
}

/// The values of a coefficient. `least` and `most` are among the positive ones.
struct Extremes {
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  double lowest = 0;  ///< The most negative, if any is.
  double sum = 0;
  Index count = 0;
  bool has_zero = false;
  bool has_invalid = false;  ///< Whether one is not finite.

  void include(double value);
  void include(const Extremes& other);
};

/// In a form that cannot overflow, and has the same bits from both sides. V is a number or a vector of them.
template <class V>
[[gnu::always_inline]] inline V harmonic_mean(V a, V b) {
  const V less = a < b ? a : b;
  return less > 0 ? 2 * less * ((a < b ? b : a) / (a + b)) : V{};
}

struct Medium {
  enum class Conductivity { constant, per_cell, per_face };

  /// Throws std::invalid_argument for all that can be wrong with a problem.
  Medium(const Problem& problem, const Frame& problem_frame, const Team& team);

  /// Roughly what a medium takes for each cell, with the coefficients that levels hold for it.
  static double bytes_per_cell(const Problem& problem);

  [[nodiscard]] CellKind kind(const Triple& cell) const { return CellKind{kinds[box.at(cell)]}; }

  [[nodiscard]] Index count_free(const Team& team) const;

  /// Takes cells from `first` on out of a row. They must be joined to no cell that stays.
  void make_void(const Triple& first, Index count);

  /// Fills in the ghosts of an array in `box` along the periodic axes.
  template <class T>
  void wrap(T* array) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (!periodic[axis]) continue;
      const Index step = box.stride[axis];
      const Index period = n[axis] * step;
      for_each_cell(with(n, axis, 1), [&](const Triple& cell) {
        T* first = array + box.at(cell);
        first[-step] = first[period - step];
        first[period] = first[0];
      });
    }
  }

  /// The mean conductance along each axis.
  [[nodiscard]] std::array<double, 3> strength() const {
    return {mean_k[0] * per_area[0], mean_k[1] * per_area[1], mean_k[2] * per_area[2]};
  }

  /// Of the face before the cell, or ghost, at `at`.
  [[nodiscard]] double conductance(int axis, Index at) const {
    const Index before = at - box.stride[axis];
    const bool touch = kinds[at] * kinds[before] != void_cell;
    if (conductivity == Conductivity::constant) return per_area[axis] * constant_k[axis] * (touch ? 1 : 0);
    if (before == at || !touch) return 0;
    const double* k = k_of[axis];
    return per_area[axis] * (conductivity == Conductivity::per_face ? k[at] : harmonic_mean(k[at], k[before]));
  }
  [[nodiscard]] bool is_open(int axis, const Triple& cell) const { return conductance(axis, box.at(cell)) > 0; }

  /// From a cell to the sides that it lies on.
  [[nodiscard]] double side_conductance(const Triple& cell) const;

  /// Calls `visit(cell, at)` for the free cells beside a side, with their places in its arrays.
  template <class Visit>
  void for_each_beside(const Side& side, const Visit& visit) const {
    for_each_cell(with(n, side.axis, 1), [&](Triple cell) {
      cell[side.axis] = side.layer;
      if (kind(cell) == free_cell) visit(cell, side.at(cell));
    });
  }

  /// Adds to `row`, for the cells of row (k, j), `values` of the sides that `wanted(side)` holds of.
  template <class Wanted, class Map = std::identity>
  void add_sides(std::vector<double> Side::*values, Index k, Index j, double* row, Wanted wanted, Map map = {}) const {
    for (const Side& side : sides) {
      if (!touches(side, values, k, j) || !wanted(side)) continue;
      const double* from = &(side.*values)[side.at({k, j, 0})];
      if (side.axis == 2) row[side.layer] += map(*from);
      for (Index x = 0; side.axis != 2 && x < n[2]; ++x) row[x] += map(from[x]);
    }
  }

  /// `row` with `values` of all sides added: `row` itself if none touches it, else a copy in `room`.
  const double* with_sides(std::vector<double> Side::*values, Index k, Index j, const double* row, double* room) const;

  /// Row (k, j) of c.
  [[nodiscard]] const double* mass_row(Index k, Index j) const { return &c[c_varies ? box.at({k, j, 0}) : 0]; }

  Frame frame;
  Triple n;
  PaddedBox box;
  AxisFlags periodic{};
  Buffer<std::uint8_t> kinds;
  bool has_void = false;

  std::array<double, 3> spacing{1, 1, 1};
  /// A face's conductance is `per_area[axis]` times its conductivity. It is 0 along an axis of one cell.
  std::array<double, 3> per_area{};
  Conductivity conductivity = Conductivity::constant;
  std::array<double, 3> constant_k{};
  /// For each axis, k in each cell (0 in void ones) or on the face before it. Axes may share an array.
  std::array<const double*, 3> k_of{};
  /// How the caller gave them: one k for all axes or one for each, and with the outer faces or without.
  bool k_is_shared = false;
  AxisFlags inner_faces_only{};
  /// Whether some face between two cells that are not void lets nothing through.
  bool has_closed_faces = false;

  bool c_varies = false;
  Buffer<double> c;  ///< One row, unless it varies.
  std::vector<Side> sides;
  /// Set if c is negative anywhere.
  std::optional<Waves> waves;

  /// The largest coefficient of A, by which the single-precision operator is divided.
  double scale = 1;
  /// `scale` over the smallest coefficient that matters.
  double contrast = 1;
  /// For each axis, over the cells or faces that are not void.
  std::array<double, 3> mean_k{};

 private:
  friend class MediumReader;

  static bool touches(const Side& side, std::vector<double> Side::*values, Index k, Index j) {
    return !(side.*values).empty() && (side.axis == 2 || side.layer == (side.axis == 0 ? k : j));
  }

  std::vector<Buffer<double>> k_arrays_;
};

}  // namespace multirung
