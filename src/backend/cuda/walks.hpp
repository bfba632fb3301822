// How the threads of a launch share out its work. A walk has a number of items, and each is one thread's.
#pragma once

#include <cstdint>

#include "backend/tile.hpp"

namespace multirung::cuda {

/// A GPU has no instruction that divides integers. This is exact while the product of the two is under 2^64.
class Divisor {
 public:
  explicit Divisor(Index value) : value_(value), inverse_(value > 0 ? UINT64_MAX / value : 0) {}

  /// Returns the quotient, and leaves the remainder.
  MULTIRUNG_KERNEL Index take_from(Index& number) const {
    const auto quotient = static_cast<Index>(static_cast<__uint128_t>(number + 1) * inverse_ >> 64);
    number -= quotient * value_;
    return quotient;
  }

 private:
  Index value_;
  std::uint64_t inverse_;
};

/// Items count through a box in C order, so that a warp's accesses are consecutive.
struct BoxWalk {
  explicit BoxWalk(const Triple& box) : items(box[0] * box[1] * box[2]), row(box[2]), plane(box[1]) {}

  [[nodiscard]] MULTIRUNG_KERNEL Triple place_of(Index item) const {
    Index j = row.take_from(item);
    const Index k = plane.take_from(j);
    return {k, j, item};
  }

  Index items;
  Divisor row;
  Divisor plane;
};

template <int grain>
struct RangeWalk {
  template <auto kernel, class... Arguments>
  [[nodiscard]] MULTIRUNG_KERNEL auto visit(Index item, const Arguments&... arguments) const {
    return kernel(arguments..., first + item * grain, first + item * grain + grain);
  }

  Index items;
  Index first = 0;
};

/// An item is a pair of cells.
struct CellWalk : BoxWalk {
  explicit CellWalk(const Triple& box) : BoxWalk({box[0], box[1], (box[2] + 1) / 2}), length(box[2]) {}

  template <auto kernel, class... Arguments>
  [[nodiscard]] MULTIRUNG_KERNEL auto visit(Index item, const Arguments&... arguments) const {
    const Triple pair = place_of(item);
    SmallArray<double, 3> room;
    return kernel(arguments...,
                  Segment{{pair[0], pair[1], 2 * pair[2]}, 2 * pair[2] + 1 < length ? 2 : 1, room.begin()});
  }

  Index length;
};

/// An item is `lanes` places in both halves of a row, or of a row of blocks.
template <int lanes>
struct TileWalk : BoxWalk {
  TileWalk(const Layout& layout, const Span* all_spans, const PerAxis<int>& block_shift)
      : BoxWalk({(layout.n[0] + block_shift[0]) >> block_shift[0], (layout.n[1] + block_shift[1]) >> block_shift[1],
                 layout.half / lanes}),
        rows(layout.n[1]),
        spans(all_spans),
        shift(block_shift) {}

  template <auto kernel, class... Arguments>
  [[nodiscard]] MULTIRUNG_KERNEL auto visit(Index item, const Arguments&... arguments) const {
    // An array stays in registers only if all its indices are constants, so the rooms are kept apart.
    using Room = SmallArray<double, 2 * lanes + 2>;
    Room first;
    Room second;
    Room third;
    Room fourth;
    const SmallArray<double*, Tile::most_rooms> rooms{&first[1], &second[1], &third[1], &fourth[1]};
    const Triple own = place_of(item);
    const Index k = own[0] << shift[0];
    const Index j = own[1] << shift[1];
    return kernel(arguments..., Tile{0, k, j, j + 1, spans + k * rows, rooms, own[2] * lanes});
  }

  Index rows;
  const Span* spans;
  PerAxis<int> shift;
};

}  // namespace multirung::cuda
