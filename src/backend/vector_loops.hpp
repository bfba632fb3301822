// The loops of the passes, which each target compiles for itself. Kernels are as in loops.hpp.
#pragma once

#include "backend/lanes.hpp"
#include "backend/traversal.hpp"

#ifdef MULTIRUNG_GPU_LANES
#include "backend/cuda/launch.hpp"
#endif

namespace multirung::inline MULTIRUNG_ISA {

/// Values [begin, end) of an array, in whole vectors of the widest kind. Each is worth `cost` cells.
struct Extent {
  Index begin;
  Index end;
  Index cost = 1;
};

template <class Job>
Sums as_sums(const Job& job) {
  if constexpr (std::is_void_v<decltype(job())>) {
    job();
    return {};
  } else {
    return job();
  }
}

#ifdef MULTIRUNG_GPU_LANES

/// A stage is a launch, in which a thread takes one place of one row.
class Stage {
 public:
  Stage(const Traversal& traversal, int stage) : index(stage), traversal_(traversal) {}

  template <auto kernel, class... Arguments>
  Sums run(const Arguments&... arguments) const {
    return run_on_blocks<kernel>({}, arguments...);
  }

  template <auto kernel, class... Arguments>
  Sums run_on_blocks(const PerAxis<int>& shift, const Arguments&... arguments) const {
    return launch<kernel, float_lanes>(shift, arguments...);
  }

  template <auto kernel, class... Arguments>
  Sums run_in_order(const Arguments&... arguments) const {
    return launch<kernel, float_lanes / 2>({}, arguments...);
  }

  int index;

 private:
  template <auto kernel, int places, class... Arguments>
  Sums launch(const PerAxis<int>& shift, const Arguments&... arguments) const {
    const cuda::TileWalk<places> walk(traversal_.layout(), traversal_.spans(), shift);
    return as_sums([&] { return cuda::launch<kernel>(traversal_.team(), walk, arguments...); });
  }

  const Traversal& traversal_;
};

template <class Stages>
Sums run_chain(const Traversal& traversal, const Chain& chain, const Stages& stages) {
  Sums sums{};
  for (int stage = 0; stage < chain.stages; ++stage) {
    sums += stages(Stage(traversal, stage));
    if (chain.field != nullptr) traversal.wrap(chain.field);
  }
  return sums;
}

inline cuda::RangeWalk<float_lanes> walk_over(const Extent& extent) {
  return {(extent.end - extent.begin) / float_lanes, extent.begin};
}

template <auto kernel, class... Arguments>
ResultOf<kernel> over_vectors(const Team& team, const Extent& extent, const Arguments&... arguments) {
  return cuda::launch<kernel>(team, walk_over(extent), arguments...);
}

template <auto kernel, class... Arguments>
void sum_over_vectors(Sums* result, const Team& team, const Extent& extent, const Arguments&... arguments) {
  cuda::launch_into<kernel>(result, team, walk_over(extent), arguments...);
}

#else

/// A stage of a chain, on one tile.
class Stage {
 public:
  explicit Stage(const Tile& tile) : index(tile.stage), tile_(tile) {}

  /// Calls `kernel(arguments..., tile)`.
  template <auto kernel, class... Arguments>
  Sums run(const Arguments&... arguments) const {
    return as_sums([&] { return kernel(arguments..., tile_); });
  }

  /// For a kernel that starts only from the first row of each block, whose length along an axis is 1 << shift.
  template <auto kernel, class... Arguments>
  Sums run_on_blocks(const PerAxis<int>& /*shift*/, const Arguments&... arguments) const {
    return run<kernel>(arguments...);
  }

  /// For a kernel that takes cells in their natural order, through `own_cells` and `in_order`.
  template <auto kernel, class... Arguments>
  Sums run_in_order(const Arguments&... arguments) const {
    return run<kernel>(arguments...);
  }

  int index;

 private:
  const Tile& tile_;
};

/// `stages(stage)` runs the kernel that goes with the stage's index. The sums are this rank's.
template <class Stages>
Sums run_chain(const Traversal& traversal, const Chain& chain, const Stages& stages) {
  return traversal.run(chain, [&](const Tile& tile) { return stages(Stage(tile)); });
}

/// Calls `kernel(arguments..., begin, end)` for ranges of whole vectors.
template <auto kernel, class... Arguments>
ResultOf<kernel> over_vectors(const Team& team, const Extent& extent, const Arguments&... arguments) {
  const auto job = [&](Index begin, Index end) {
    return kernel(arguments..., extent.begin + begin * vector_width, extent.begin + end * vector_width);
  };
  return team.in_total(
      [&] { return team.share((extent.end - extent.begin) / vector_width, extent.cost * vector_width, job); });
}

/// Leaves the result in the team's memory, so that the host need not wait for it.
template <auto kernel, class... Arguments>
void sum_over_vectors(Sums* result, const Team& team, const Extent& extent, const Arguments&... arguments) {
  *result = over_vectors<kernel>(team, extent, arguments...);
}

#endif

/// A chain of one stage.
template <auto kernel, class... Arguments>
void over_tiles(const Traversal& traversal, const Arguments&... arguments) {
  run_chain(traversal, {}, [&](const Stage& stage) { return stage.run<kernel>(arguments...); });
}

}  // namespace multirung::inline MULTIRUNG_ISA
