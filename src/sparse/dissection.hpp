// Nested dissection: an order of elimination that keeps a factorisation sparse.
#pragma once

#include <cstdint>
#include <vector>

#include "sparse/network.hpp"

namespace multirung {

/// A separator cuts a piece of the network into smaller pieces, and is eliminated after them.
struct Dissection {
  /// Places [begin, end) of `order`: a separator, or a piece too small to cut.
  struct Part {
    Index begin;
    Index end;
    /// The number of pieces that it separates. They are the latest earlier parts that nothing else has claimed.
    int children;
  };

  explicit Dissection(const Network& network);

  std::vector<std::int32_t> order;
  std::vector<Part> parts;
};

}  // namespace multirung
