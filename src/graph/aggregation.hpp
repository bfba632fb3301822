// Coarsening of a network, which never merges what walls or weak links separate.
#pragma once

#include "backend/grouping.hpp"
#include "graph/network.hpp"

namespace multirung {

/// A sum of links is up to twice too stiff, since it takes an aggregate to have no resistance inside.
constexpr float coupling = 1 / 1.8F;

/// A coarse network, and what each of its nodes stands for.
struct Aggregation {
  Network network;
  Groups members;
};

/// Makes a node of each aggregate that `find_roots` gives.
Aggregation aggregate(const Network& fine, const Team& team);

}  // namespace multirung
