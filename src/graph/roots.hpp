// Which nodes of a network share an aggregate.
#pragma once

#include <cstdint>

#include "graph/network.hpp"

namespace multirung {

/// A link is strong if it is at least this share of the strongest link at either of its ends. A smoother evens out the
/// error only across strong links.
constexpr float strong_share = 0.2F;

constexpr std::int32_t dropped = -1;

/// For each node, the one that its aggregate grew from, or `dropped`. It has room for the ghosts, which join none.
///
/// An aggregate takes up to eight strongly linked nodes; on a lattice these are its 2 x 2 x 2 blocks. A node that is
/// left over joins its strongest neighbour, or coarsening would stall. A node whose ground far outweighs its links
/// needs no coarse level, and is dropped.
Buffer<std::int32_t> find_roots(const Network& network, const Team& team);

}  // namespace multirung
