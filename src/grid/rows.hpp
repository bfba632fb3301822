// Working on rows in double precision, whose cells lie in natural order.
#pragma once

#include "backend/lanes.hpp"
#include "backend/traversal.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {

/// Rows of doubles for each thread to work in. Each has room to spare at both ends.
class Rooms {
 public:
  Rooms(const Traversal& traversal, Index rows)
      : rows_(rows),
        length_(2 * (traversal.layout().half + vector_width)),
        buffer_(length_ * rows * traversal.team().parts_for(traversal.layout().size)) {}

  [[nodiscard]] double* get(const Tile& tile, Index row) const {
    return buffer_.data() + vector_width + length_ * (tile.thread * rows_ + row);
  }

 private:
  Index rows_;
  Index length_;
  Buffer<double> buffer_;
};

/// Calls `visit(x)` for each vector of consecutive cells in a span.
template <class Visit>
MULTIRUNG_KERNEL void in_order(const Layout& layout, const Range& span, const Visit& visit) {
  const Index end = layout.n[2] < 2 * Index{span.end} ? layout.n[2] : 2 * Index{span.end};
  for (Index x = 2 * Index{span.begin}; x < end; x += float_lanes) visit(x);
}

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
