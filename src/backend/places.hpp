// The vectors of a row that a kernel visits.
#pragma once

#include <bit>

#include "backend/lanes.hpp"
#include "backend/tile.hpp"

namespace multirung::inline MULTIRUNG_ISA {

/// Calls `visit(part)` with the part of a row's span that is the tile's, unless that is empty.
template <class Visit>
MULTIRUNG_KERNEL void for_own_part(const Tile& tile, const Span& span, const Visit& visit) {
  if constexpr (on_gpu) {
    const auto i = static_cast<std::int32_t>(tile.place);
    const bool is_occupied = (span.occupied >> (static_cast<std::uint32_t>(i) / Stretch::grain % 64) & 1) != 0;
    // One test, so that the span is fetched at once.
    if ((i >= span.begin) & (i < span.end) & is_occupied) visit(Span{{{i, i + float_lanes}}});
  } else if (!span.empty()) {
    visit(span);
  }
}

MULTIRUNG_KERNEL bool has_place(const Tile& tile, Index i) {
  return !on_gpu || (i >= tile.place && i < tile.place + float_lanes);
}

/// The tile's cells in row j. In the padding their count may be 0 or less.
MULTIRUNG_KERNEL Segment own_cells(const Layout& layout, const Tile& tile, Index j) {
  const Index first = on_gpu ? 2 * tile.place : 0;
  return {{tile.k, j, first}, on_gpu ? smaller<Index>(float_lanes, layout.n[2] - first) : layout.n[2], tile.rooms[0]};
}

#ifdef MULTIRUNG_GPU_LANES

template <class Visit>
MULTIRUNG_KERNEL void for_each_j(const Tile& tile, const Visit& visit) {
  visit(tile.first);
}

template <class Visit, class... Fetch>
MULTIRUNG_KERNEL void for_each_place(const Range& part, const Visit& visit, const Fetch&...) {
  visit(Index{part.begin});
}

template <class Visit>
MULTIRUNG_KERNEL void in_order(const Layout& layout, const Range& part, const Visit& visit) {
  if (const Index x = 2 * Index{part.begin}; x < layout.n[2]) visit(x);
}

#else

/// Calls `visit(j)` for the rows of a tile.
template <class Visit>
MULTIRUNG_KERNEL void for_each_j(const Tile& tile, const Visit& visit) {
  for (Index j = tile.first, last = tile.last; j < last; ++j) visit(j);
}

/// How many places from i on are known to be empty. It takes no branch, which a rock's pores would make unpredictable.
MULTIRUNG_KERNEL Index gap_at(const Stretch& stretch, Index i) {
  const auto grains = static_cast<int>(static_cast<std::uint64_t>(i) / Stretch::grain % 64);
  return Stretch::grain * std::countr_zero(std::rotr(stretch.occupied, grains));
}

MULTIRUNG_KERNEL Index gap_at(const Range&, Index) { return 0; }

/// Calls `visit(i)` for the first place of each vector that may have unknowns.
template <class Part, class Visit>
MULTIRUNG_KERNEL void for_each_place(const Part& part, const Visit& visit) {
  const auto from = [&](Index i) { return i + (gap_at(part, i) & -float_lanes); };
  for (Index i = from(part.begin); i < part.end; i = from(i + float_lanes)) visit(i);
}

/// Likewise, and calls `fetch(i)` to ask for what a later plane needs. That has its gaps elsewhere, so none is left
/// out.
template <class Part, class Visit, class Fetch>
MULTIRUNG_KERNEL void for_each_place(const Part& part, const Visit& visit, const Fetch& fetch) {
  if constexpr (std::is_base_of_v<Stretch, Part>) {
    if (part.occupied != Stretch::no_gaps) {
      for (Index i = part.begin; i < part.end; i += float_lanes) fetch(i);
      return for_each_place(part, visit);
    }
  }
  for (Index i = part.begin; i < part.end; i += float_lanes) {
    visit(i);
    fetch(i);
  }
}

/// Calls `visit(x)` for each vector of consecutive cells in a range.
template <class Part, class Visit>
MULTIRUNG_KERNEL void in_order(const Layout& layout, const Part& part, const Visit& visit) {
  const Index end = smaller(layout.n[2], 2 * Index{part.end});
  const auto from = [&](Index x) { return x + 2 * gap_at(part, x >> 1); };
  for (Index x = from(2 * Index{part.begin}); x < end; x = from(x + float_lanes)) visit(x);
}

#endif

}  // namespace multirung::inline MULTIRUNG_ISA
