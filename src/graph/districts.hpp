// Aggregates grow one after another, so each of a GPU's threads needs a small and compact set of nodes to itself: a
// district. Districts are boxes of a grid, numbered along a Z-order curve, so that to halve their numbers merges them
// in pairs.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/cells.hpp"

namespace multirung {

/// By how many bits to shift the numbers of districts, so that they become about `ratio` times as large.
inline int doublings(double ratio) { return static_cast<int>(std::lround(std::log2(ratio))); }

class Districts {
 public:
  /// For so many nodes in a box.
  Districts(const Triple& box, Index nodes) {
    constexpr double usual_nodes = 256;
    constexpr int most_merged = 11;  // The nodes may all lie in one corner.
    for (int axis = 0; axis < 3; ++axis) bits_[axis] = std::bit_width(static_cast<std::uint64_t>(box[axis] - 1));
    const auto places = static_cast<double>(box[0] * box[1] * box[2]);
    merged_ = std::min(doublings(usual_nodes * places / static_cast<double>(nodes + 1) + 1), most_merged);
  }

  [[nodiscard]] Index count() const { return Index{1} << std::max(bits_[0] + bits_[1] + bits_[2] - merged_, 0); }

  [[nodiscard]] MULTIRUNG_KERNEL std::int32_t of(const Triple& place) const {
    Index number = 0;
    for (int bit = larger(bits_[0], larger(bits_[1], bits_[2])) - 1; bit >= 0; --bit) {
      for (int axis = 0; axis < 3; ++axis) number = bit < bits_[axis] ? 2 * number + (place[axis] >> bit & 1) : number;
    }
    return static_cast<std::int32_t>(number >> merged_);
  }

 private:
  PerAxis<int> bits_{};
  int merged_ = 0;
};

}  // namespace multirung
