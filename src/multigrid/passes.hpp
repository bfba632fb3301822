// The passes of a cycle, and the one that coarsens a grid.
#pragma once

#include <cstdint>
#include <span>

#include "backend/isa.hpp"
#include "grid/coefficients.hpp"
#include "multigrid/pieces.hpp"
#include "multigrid/weights.hpp"
#include "sparse/graph.hpp"

namespace multirung {

/// Where a grid's residual goes and its correction comes from: a value for each block, in the rows of a coarse layout.
/// Where blocks are split, a row of blocks has one such row for each piece number.
struct Transfer {
  [[nodiscard]] Index row(Index k, Index j) const {
    return pieces == nullptr ? coarse.row(k, j) : pieces->first_layer[k * coarse.n[1] + j] * coarse.pitch;
  }
  [[nodiscard]] int layers(Index k, Index j) const {
    const Index row = k * coarse.n[1] + j;
    return pieces == nullptr ? 1 : static_cast<int>(pieces->first_layer[row + 1] - pieces->first_layer[row]);
  }

  Blocks blocks;
  Layout coarse;
  float* residual = nullptr;
  const float* correction = nullptr;
  const Pieces* pieces = nullptr;  ///< Set if a graph lies below.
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

class CoarseningPasses {
 public:
  /// Fills in the faces, walls and masses of `coarse`. Calls `split(block)` for at least each block that faces of under
  /// `share` of its strongest may cut, and returns how often that said yes.
  virtual Index coarsen(const GridOperator& fine, const Blocks& blocks, GridOperator& coarse, float share,
                        FunctionRef<bool(const Triple&)> split) const = 0;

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

 protected:
  ~GridCyclePasses() = default;
};

/// Each pass covers slices [begin, end).
class GraphPasses {
 public:
  /// Relaxes the first colour from u = 0.
  virtual void start(const Graph& A, LevelVectors vectors, float omega, Index begin, Index end) const = 0;
  /// u += omega (f - A u) / diagonal.
  virtual void relax(const Graph& A, LevelVectors vectors, float omega, Index begin, Index end) const = 0;
  virtual void residual(const Graph& A, LevelVectors vectors, float* r, Index begin, Index end) const = 0;
  /// Stores A u, and returns the `Products` of f as r, u as z, and p.
  virtual Sums measure(const Graph& A, LevelVectors vectors, const float* p, float* Au, Index begin,
                       Index end) const = 0;
  /// y = a x + b y. If b is 0, y need not be finite. Returns the square of its norm.
  virtual double combine(float a, const float* x, float b, float* y, Index begin, Index end) const = 0;
  /// Each of the `values` that a row lists is set to that row of u.
  virtual void scatter(const SlicedLists& lists, const float* u, std::span<float> values, Index begin,
                       Index end) const = 0;
  /// Each row of `sums` is the sum of the `values` that it lists.
  virtual void gather_sums(const SlicedLists& lists, const float* values, float* sums, Index begin,
                           Index end) const = 0;

 protected:
  ~GraphPasses() = default;
};

}  // namespace multirung
