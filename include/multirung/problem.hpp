// The statement of a problem: -div(k grad u) + c u = f on a Cartesian grid.
#pragma once

#include <cstdint>
#include <multirung/block.hpp>
#include <multirung/field.hpp>
#include <optional>
#include <variant>
#include <vector>

namespace multirung {

/// The values of `Problem::cells`.
enum CellKind : std::uint8_t {
  void_cell = 0,   ///< No flux enters it. The answer there is 0.
  free_cell = 1,   ///< An unknown.
  fixed_cell = 2,  ///< Held at `Sources::value`.
};

// Conditions act on the grid's outer faces, half a cell from the centres. An array in one has the grid's shape with
// the side's axis left out, or of length 1.

/// u = value.
struct Dirichlet {
  Field value{};
};

/// k du/dn = inflow, with n the outward normal. The default insulates.
struct Neumann {
  Field inflow{};
};

/// k du/dn = h (ambient - u), with h >= 0.
struct Robin {
  Field h{};
  Field ambient{};
};

/// The axis wraps round. It must hold for both sides.
struct Periodic {};

using Condition = std::variant<Neumann, Dirichlet, Robin, Periodic>;

/// The conditions at the two ends of an axis.
struct Sides {
  Sides() = default;
  template <class Both>
    requires std::is_convertible_v<Both, Condition>
  Sides(const Both& both) : low(both), high(both) {}
  Sides(const Condition& low_side, const Condition& high_side) : low(low_side), high(high_side) {}

  Condition low;
  Condition high;
};

/// The left side of the equation. Each list holds one entry for all axes, or one for each, or none for the default.
struct Problem {
  /// Needed only if no array gives it.
  Shape shape{};
  /// A `CellKind` for each cell, so a boolean array means free or void.
  Field cells = free_cell;
  /// Conductivity at the cell centres (default 1). A face takes the harmonic mean. With k = 0 a cell is void.
  std::vector<Field> k{};
  /// Conductivity on the faces, in place of `k`. The array of an axis is one longer than the grid along that axis. It
  /// may be one shorter, and so hold only the inner faces, if both sides of the axis are `Neumann`.
  std::vector<Field> faces{};
  /// Where it is negative, the equation is Helmholtz's.
  Field c{};
  /// The size of a cell (default 1).
  std::vector<double> spacing{};
  /// Insulating by default.
  std::vector<Sides> sides{};
  /// For a grid that ranks share. The shape and all arrays are then the block's, and the sides the whole grid's.
  Block block{};
};

/// The parts of a problem that an update replaces. What is left out, or empty, stays. `k` and `faces` replace each
/// other.
struct Changes {
  std::optional<Field> cells{};
  std::vector<Field> k{};
  std::vector<Field> faces{};
  std::optional<Field> c{};
  std::vector<double> spacing{};
  std::vector<Sides> sides{};
};

/// What may change from one solve to the next. Entries in cells where they have no meaning are ignored.
struct Sources {
  Field f{};
  /// u in the fixed cells.
  Field value{};
  /// Where the iteration starts in the free cells (default 0).
  std::optional<Field> guess{};
};

/// `problem.shape` if it is given, else the shape of the first array. Throws std::invalid_argument if there is none.
Shape grid_shape(const Problem& problem, const Sources& sources = {});

}  // namespace multirung
