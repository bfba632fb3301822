// Colours for the nodes of a network, such that no two of one colour are linked.
#pragma once

#include <cstdint>

#include "graph/network.hpp"

namespace multirung {

struct Colouring {
  /// Counted from 1.
  Buffer<std::int32_t> colour_of;
  Index colours = 0;
};

/// Each node takes the colour it asks for, or else the first that no earlier neighbour has.
Colouring colour_greedily(const Network& network, const Team& team);

}  // namespace multirung
