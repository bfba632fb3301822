// A network that ranks share. A rank's links may lead to ghosts: nodes of other ranks, which are numbered after its
// own.
#pragma once

#include "backend/ranks/partition.hpp"
#include "graph/network.hpp"

namespace multirung {

/// The node that a cell across a cut belongs to.
struct FarNode {
  Address address;
  /// From the cell's centre to the node's.
  float resistance = 0;
  std::int32_t ghost = 0;
};

/// Numbers the ghosts after so many nodes, and returns them.
std::vector<Address> number_ghosts(const Beyond<FarNode>& beyond, Index nodes);

/// A network that has moved to fewer ranks.
struct Gathered {
  Network network;
  /// Its copies are the nodes that this rank had before.
  Halo to_nodes;
};

/// Each rank hands its nodes to its leader.
Gathered gather(const Network& network, int leader, const Ranks& ranks);

}  // namespace multirung
