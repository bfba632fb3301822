// Plain loops, on a team's GPU if it has one and else on its threads.
//
// A kernel is a function whose first parameters are plain values, with pointers into the team's arrays. The last say
// what part of the work to do. What the parts return, if anything, is added up with += in an order that never varies,
// and over all ranks: each must run the loop, even if it has no part.
//
// A file that uses these is compiled by nvcc where there is CUDA, and is listed for that in CMakeLists.txt.
#pragma once

#include <exception>

#include "backend/team.hpp"

#ifdef MULTIRUNG_CUDA
#include "backend/cuda/launch.hpp"
#endif

namespace multirung {

/// Calls `kernel(arguments..., begin, end)` for ranges that make up [0, count). An item is worth `cost` cells.
template <auto kernel, class... Arguments>
ResultOf<kernel> over_range(const Team& team, Index count, Index cost, const Arguments&... arguments) {
#ifdef MULTIRUNG_CUDA
  if (team.device() != nullptr) return cuda::launch<kernel>(team, cuda::RangeWalk<1>{count}, arguments...);
#endif
  return team.in_total([&] {
    return team.share(count, cost, [&](Index begin, Index end) { return kernel(arguments..., begin, end); });
  });
}

/// For a kernel that only a GPU runs. Calls `kernel(arguments..., item, item + 1)` for each item.
template <auto kernel, class... Arguments>
ResultOf<kernel> over_items([[maybe_unused]] const Team& team, [[maybe_unused]] Index count,
                            [[maybe_unused]] const Arguments&... arguments) {
#ifdef MULTIRUNG_CUDA
  return cuda::launch<kernel>(team, cuda::RangeWalk<1>{count}, arguments...);
#else
  std::terminate();  // No team has one.
#endif
}

/// Calls `kernel(arguments..., segment)` for segments that make up a box. Each starts at an even cell, and its room has
/// one value to spare.
template <auto kernel, class... Arguments>
ResultOf<kernel> over_cells(const Team& team, const Triple& box, const Arguments&... arguments) {
#ifdef MULTIRUNG_CUDA
  if (team.device() != nullptr) return cuda::launch<kernel>(team, cuda::CellWalk(box), arguments...);
#endif
  return team.in_total(
      [&] { return team.share_rows(box, [&](const Segment& cells) { return kernel(arguments..., cells); }); });
}

}  // namespace multirung
