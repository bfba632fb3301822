// The vectors of a row that a kernel visits.
#pragma once

#include <bit>

#include "backend/lanes.hpp"
#include "backend/traversal.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {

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

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
