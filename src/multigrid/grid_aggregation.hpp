// Coarsening of a grid, which never merges what walls or weak faces separate.
#pragma once

#include "graph/aggregation.hpp"
#include "grid/coefficients.hpp"
#include "multigrid/pieces.hpp"

namespace multirung {

/// A grid coarsened block by block, and the pieces of the blocks for which that is wrong.
struct CoarseGrid {
  CoarseGrid(const GridOperator& fine, const Blocks& blocks);

  GridOperator A;
  Pieces pieces;
  Buffer<std::int32_t> words;  ///< Those of the pieces.
  Index split_blocks = 0;      ///< This rank's.
};

/// One node for each piece of each block. Its member is its place in the transfer's layers.
struct PieceGraph {
  Aggregation nodes;
  /// A row of blocks needs one layer of coarse values for each piece number in it. For each row, and one past the
  /// last, this counts the layers of earlier rows.
  Buffer<Index> first_layer;
  Index layers;
};

PieceGraph aggregate(const GridOperator& fine, const CoarseGrid& coarse);

}  // namespace multirung
