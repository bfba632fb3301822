// Working on rows in double precision, whose cells lie in natural order.
#pragma once

#include "backend/places.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {

/// Rows of doubles for each thread to work in. Each has room to spare at both ends.
class Rooms {
 public:
  Rooms(const Traversal& traversal, Index rows)
      : rows_(rows),
        length_(2 * (traversal.layout().half + vector_width)),
        buffer_(
            traversal.team().allocate<double>(length_ * rows * traversal.team().parts_for(traversal.layout().size))) {}

  [[nodiscard]] double* get(const Tile& tile, Index row) const {
    return buffer_.data() + vector_width + length_ * (tile.thread * rows_ + row);
  }

 private:
  Index rows_;
  Index length_;
  Buffer<double> buffer_;
};

/// Calls `visit(x)` for each vector of consecutive cells in a range.
template <class Part, class Visit>
MULTIRUNG_KERNEL void in_order(const Layout& layout, const Part& part, const Visit& visit) {
  const Index end = layout.n[2] < 2 * Index{part.end} ? layout.n[2] : 2 * Index{part.end};
  const auto from = [&](Index x) { return x + 2 * gap_at(part, x >> 1); };
  for (Index x = from(2 * Index{part.begin}); x < end; x = from(x + float_lanes)) visit(x);
}

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
