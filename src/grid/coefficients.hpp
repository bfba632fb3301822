// The single-precision operator of one grid, stored without a matrix.
#pragma once

#include <cstdint>

#include "backend/brief.hpp"
#include "backend/memory.hpp"
#include "backend/traversal.hpp"
#include "grid/blocks.hpp"

namespace multirung {

class Medium;

/// One k for each axis. A cell needs one byte.
struct UniformCoefficients {
  MULTIRUNG_KERNEL static std::uint8_t code_of_mass(float mass) { return magnitude(mass) >= least_float ? 0x40 : 0; }

  /// Two bits for each axis count the faces that flux can cross, where a Dirichlet side counts twice, being half a cell
  /// away. Bit 6 is set if c is not 0. The code is 0 in exactly the cells that are not active.
  const std::uint8_t* code;
  /// For coarsening: bits 0 to 2 are set if the cell before, along that axis, is active too, and bits 3 to 5 likewise
  /// for the cell after.
  const std::uint8_t* joined;
  /// c. A constant is one vector long, and the mask sends every cell to it.
  const float* masses;
  Index mass_mask;
  PerAxis<float> g;
};

/// Any conductances. A cell needs one number for each axis, and its ground.
template <class Stored>
struct VariableCoefficients {
  /// The conductance to the cell before, if both are active.
  PerAxis<Stored*> faces;
  /// The sum of the walls and the mass. It is other than 0, if only just, in exactly the active cells.
  Stored* ground;
  /// For coarsening: the conductance to fixed cells and sides along each axis, and c.
  PerAxis<float*> walls;
  float* masses;
};

/// Most of a uniform medium, on each of its grids, is far from any wall. There one stencil serves for all cells, and
/// no coefficient is fetched. The spans say where.
struct OpenSpace {
  PerAxis<float> g{};
  float mass = 0;
};

/// A cell is active if it is an unknown and its row of A is not zero.
class GridOperator {
 public:
  /// The medium's operator, divided by its scale.
  explicit GridOperator(const Medium& medium);

  /// The next coarser grid's operator, with its open space known and all else 0. Fill in its faces, walls and masses,
  /// then call `finish`.
  GridOperator(const GridOperator& fine, const Blocks& blocks);
  void finish();

  /// Frees what only coarsening reads.
  void end_setup();

  [[nodiscard]] bool is_uniform() const { return code_.size() > 0; }
  [[nodiscard]] bool is_coarse() const { return briefs_.size() > 0; }
  [[nodiscard]] const UniformCoefficients& uniform() const { return uniform_; }
  [[nodiscard]] const VariableCoefficients<float>& variable() const { return variable_; }
  [[nodiscard]] const VariableCoefficients<Brief>& coarse() const { return coarse_; }
  [[nodiscard]] const OpenSpace& open_space() const { return open_space_; }
  [[nodiscard]] const Traversal& traversal() const { return traversal_; }
  [[nodiscard]] const Team& team() const { return traversal_.team(); }
  [[nodiscard]] const Layout& layout() const { return traversal_.layout(); }
  [[nodiscard]] const Partition& partition() const { return traversal_.partition(); }
  /// Of all ranks.
  [[nodiscard]] Index unknowns() const { return unknowns_; }
  [[nodiscard]] Index bytes() const { return code_.bytes() + numbers_.bytes() + briefs_.bytes(); }

 private:
  template <class Stored>
  void allocate(Buffer<Stored>& buffer);
  /// Points the coefficients at the buffers.
  void view_buffers();
  void encode(const Medium& medium);

  Traversal traversal_;
  Index unknowns_ = 0;
  UniformCoefficients uniform_{};
  VariableCoefficients<float> variable_{};
  VariableCoefficients<Brief> coarse_{};
  OpenSpace open_space_;
  Buffer<std::uint8_t> code_;
  Buffer<float> numbers_;
  Buffer<Brief> briefs_;
  Buffer<std::uint8_t> setup_bytes_;
  Buffer<float> setup_numbers_;
};

}  // namespace multirung
