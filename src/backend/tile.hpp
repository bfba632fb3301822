// The part of a grid that one call of a kernel works on.
#pragma once

#include <cstdint>

#include "backend/layout.hpp"

namespace multirung {

/// Places [begin, end) in both halves of a row, in whole vectors.
struct Range {
  /// The least that covers cells [first, last).
  MULTIRUNG_ANYWHERE static Range covering(Index first, Index last) {
    return {static_cast<std::int32_t>(first / 2 / vector_width * vector_width),
            static_cast<std::int32_t>(Layout::half_row(last))};
  }

  /// The most that cells [first, last) cover.
  MULTIRUNG_ANYWHERE static Range within(Index first, Index last) {
    return {static_cast<std::int32_t>(Layout::half_row(first)),
            static_cast<std::int32_t>(last / 2 / vector_width * vector_width)};
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool empty() const { return begin >= end; }
  MULTIRUNG_ANYWHERE Range operator&(Range other) const {
    return {larger(begin, other.begin), smaller(end, other.end)};
  }

  std::int32_t begin = 0;
  std::int32_t end = 0;
};

/// A range that may have gaps with no unknowns.
struct Stretch : Range {
  static constexpr Index grain = 8;
  static constexpr std::uint64_t no_gaps = ~std::uint64_t{0};

  /// Bit (i / grain) % 64 is set if place i has an unknown. In a long row places share bits, and where gaps
  /// are few all bits are set.
  std::uint64_t occupied = no_gaps;
};

/// The part of a row that holds unknowns. Kernels skip the rest.
struct Span : Stretch {
  /// A part too short to be worth a loop of its own is ignored.
  MULTIRUNG_ANYWHERE void set_open(Range part) { open = part.end - part.begin >= 3 * vector_width ? part : Range{}; }

  /// The part where a simpler kernel will do, if any. A GPU has none, since a warp would run both kernels in turn.
  Range open{};
};

/// Rows [first, last) of plane k. On a GPU it is one vector, of places or of consecutive cells, in one row.
struct Tile {
  static constexpr int most_rooms = 4;

  int stage;
  Index k;
  Index first;
  Index last;
  const Span* spans;  ///< Indexed by j. Those of the next plane follow.
  /// Each holds a value for each of its cells in a row, and one to spare at both ends.
  SmallArray<double*, most_rooms> rooms{};
  Index place = 0;  ///< Its first.
};

}  // namespace multirung
