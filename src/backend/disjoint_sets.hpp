// Union-find, for any number of threads at once.
#pragma once

#include "backend/atomics.hpp"

namespace multirung {

/// A view. A set is named by its smallest member, so the outcome does not depend on the order of the joins.
struct DisjointSets {
  [[nodiscard]] MULTIRUNG_KERNEL Index find(Index member) const {
    for (Index step = peek(to_parent[member]); step != 0; step = peek(to_parent[member])) {
      step += peek(to_parent[member - step]);
      poke(to_parent[member], step);
      member -= step;
    }
    return member;
  }

  MULTIRUNG_KERNEL void join(Index a, Index b) const {
    do {
      a = find(a);
      b = find(b);
    } while (a != b && !set_if_zero(to_parent[larger(a, b)], magnitude(a - b)));
  }

  /// How far before each member its parent lies. With all zeros, each is alone.
  Index* to_parent;
};

}  // namespace multirung
