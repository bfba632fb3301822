// Coarsening that never merges what walls or weak faces separate.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/memory.hpp"
#include "grid/coefficients.hpp"
#include "multigrid/blocks.hpp"
#include "sparse/network.hpp"

namespace multirung {

/// A coarse network, and what each of its nodes stands for.
struct Aggregation {
  Network network;
  /// Node i stands for members[first_member[i]] up to members[first_member[i + 1]].
  std::vector<std::int32_t> first_member;
  std::vector<std::int32_t> members;
};

/// A block that falls into several pieces.
struct SplitBlock {
  Triple block;
  int pieces;
  /// For each of its cells, numbered 4 k + 2 j + x.
  std::array<std::uint8_t, 8> piece_of;
};

/// A grid coarsened block by block, and the blocks for which that is wrong.
struct CoarseGrid {
  CoarseGrid(const GridOperator& fine, const Blocks& blocks);

  GridOperator A;
  std::vector<SplitBlock> splits;
};

/// The arrays behind a `Transfer` to split blocks.
struct Pieces {
  Pieces(const Layout& fine, const Blocks& blocks, const std::vector<SplitBlock>& splits);

  Buffer<std::uint8_t> of_cell;
  std::vector<Index> first_layer;
};

/// One node for each piece of each block. Its member is its place in the transfer's layers.
Aggregation aggregate(const GridOperator& fine, const Blocks& blocks, const CoarseGrid& coarse, const Pieces& pieces);

/// Likewise, but a node that is left alone joins a strong neighbour, or coarsening would stall. A node with no links
/// needs no coarse level, and is dropped.
Aggregation aggregate(const Network& fine, const Blocks& blocks, const Team& team);

}  // namespace multirung
