// The passes of a cycle, and the one that coarsens a grid.
#pragma once

#include <cstdint>

#include "backend/isa.hpp"
#include "graph/graph.hpp"
#include "grid/coefficients.hpp"
#include "multigrid/pieces.hpp"
#include "multigrid/weights.hpp"

namespace multirung {

/// Where a grid's residual goes and its correction comes from: a value for each block, in the rows of a coarse layout.
/// Where blocks are split, a row of blocks has one such row for each piece number.
struct Transfer {
  [[nodiscard]] MULTIRUNG_ANYWHERE bool is_split() const { return first_layer != nullptr; }
  [[nodiscard]] MULTIRUNG_ANYWHERE Row row(Index k, Index j) const {
    return is_split() ? layer_row(coarse, first_layer[k * coarse.n[1] + j]) : coarse.row(k, j);
  }
  [[nodiscard]] MULTIRUNG_ANYWHERE int layers(Index k, Index j) const {
    const Index row = k * coarse.n[1] + j;
    return is_split() ? static_cast<int>(first_layer[row + 1] - first_layer[row]) : 1;
  }

  Pieces pieces;
  Layout coarse;
  float* residual = nullptr;
  const float* correction = nullptr;
  /// As a `PieceGraph` has it. Unless one lies below, this and the pieces' words are null.
  const Index* first_layer = nullptr;
};

/// A level's right side and its approximate solution.
struct LevelVectors {
  float* f;
  float* u;
};

/// Whether the way up also gathers the `Products` of f as r and u as z, and with which step if any.
struct Measurement {
  bool wanted;
  const float* p;
};

/// u = u + weight times the coarse correction, or that correction alone.
struct Blend {
  float weight;
  bool keeps_u = true;
};

class CoarseningPasses {
 public:
  /// Fills in the faces, walls and masses of `coarse`, and the pieces of the blocks that faces of under `share` of the
  /// strongest cut. Returns how many of those there are.
  virtual Index coarsen(const GridOperator& fine, GridOperator& coarse, const Pieces& pieces, float share) const = 0;

 protected:
  ~CoarseningPasses() = default;
};

class GridCyclePasses {
 public:
  /// Smooths from u = 0, then restricts the residual if there is a transfer.
  virtual void descend(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights, float most_omega,
                       const Transfer* transfer) const = 0;

  /// Adds the coarse correction if there is a transfer, then smooths.
  virtual Sums ascend(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights, float most_omega,
                      const Transfer* transfer, Measurement measurement) const = 0;

  /// The way up and the next way down, between the finest grid and a grid below it. Returns the residual's norm.
  virtual double turn(const GridOperator& A, LevelVectors vectors, const LevelWeights& weights, float most_omega,
                      const Transfer& transfer, Blend blend) const = 0;

 protected:
  ~GridCyclePasses() = default;
};

/// One of up to two steps of conjugate gradients, from the correction u.
struct InnerStep {
  /// The products for the first step, and then those for the second.
  const Sums* measured;
  bool is_first;
  bool is_last;
  LevelVectors vectors;
  const float* Au;
  float* steps;  ///< Their sum.
};

class GraphPasses {
 public:
  /// Relaxes the first colour from u = 0.
  virtual void start(const Team& team, const Graph& A, LevelVectors vectors, float omega) const = 0;
  /// u += omega (f - A u) / diagonal.
  virtual void relax(const Team& team, const Graph& A, LevelVectors vectors, float omega, Index colour) const = 0;
  virtual void residual(const Team& team, const Graph& A, LevelVectors vectors, float* r) const = 0;
  /// Stores A u, and in the team's memory the sums for the `Products` of f as r, u as z, and p.
  virtual void measure(const Team& team, const Graph& A, LevelVectors vectors, const float* p, float* Au,
                       Sums* result) const = 0;
  /// r -= A p. Returns p A p, and the squares of |p| and of the new |r|.
  virtual Sums subtract_product(const Team& team, const Graph& A, const float* p, float* r) const = 0;
  /// Adds the best step to the steps, and unless it is the last takes its product from f.
  virtual void take_step(const Team& team, const Graph& A, const InnerStep& step) const = 0;
  /// Each of the `values` that a row lists is set to that row of u, but for the last, which is nobody's.
  virtual void scatter(const Team& team, const SlicedLists& lists, const float* u,
                       const Buffer<float>& values) const = 0;
  /// Each row of `sums` is the sum of the `values` that it lists.
  virtual void gather_sums(const Team& team, const SlicedLists& lists, const float* values, float* sums) const = 0;

 protected:
  ~GraphPasses() = default;
};

}  // namespace multirung
