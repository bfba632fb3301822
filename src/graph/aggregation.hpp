// Coarsening of a network, which never merges what walls or weak links separate.
#pragma once

#include <cstdint>

#include "graph/network.hpp"

namespace multirung {

/// A link is strong if it is at least this share of the strongest link at either of its ends. A smoother evens out the
/// error only across strong links.
constexpr float strong_share = 0.2F;

/// A sum of links is up to twice too stiff, since it takes an aggregate to have no resistance inside.
constexpr float coupling = 1 / 1.8F;

/// A coarse network, and what each of its nodes stands for.
struct Aggregation {
  Network network;
  /// Node i stands for members[first_member[i]] up to members[first_member[i + 1]].
  Buffer<std::int32_t> first_member;
  Buffer<std::int32_t> members;
};

/// Gathers up to eight strongly linked nodes into each coarse one; on a lattice these are its 2 x 2 x 2 blocks. A node
/// that is left over joins its strongest neighbour, or coarsening would stall. A node whose ground far outweighs its
/// links needs no coarse level, and is dropped.
Aggregation aggregate(const Network& fine, const Team& team);

}  // namespace multirung
