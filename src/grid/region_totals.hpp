// Sums over the sealed regions. Each run is added up by the team, and the runs of a region by the host.
#pragma once

#include <cmath>

#include "backend/loops.hpp"
#include "grid/regions.hpp"

namespace multirung {

struct RunTotal {
  MULTIRUNG_KERNEL void add(const double* from, const double* end) {
    RunTotal own = *this;
    // Four terms at a time, since an addition must wait for the one before it.
    for (; end - from >= 4; from += 4) {
      own.sum += (from[0] + from[2]) + (from[1] + from[3]);
      own.magnitude += (std::abs(from[0]) + std::abs(from[2])) + (std::abs(from[1]) + std::abs(from[3]));
    }
    for (; from < end; ++from) {
      own.sum += *from;
      own.magnitude += std::abs(*from);
    }
    *this = own;
  }

  double sum;
  double magnitude;
};

template <class Readable>
MULTIRUNG_LOOP void add_up_runs(const Readable& field, const RunsView& runs, Index length, RunTotal* of_run,
                                Index begin, Index end) {
  constexpr Index piece = 128;
  SmallArray<double, piece> room;
  for (Index row = begin; row < end; ++row) {
    Segment cells{{row / runs.rows_in_plane, row % runs.rows_in_plane, 0}, 0, room.begin()};
    for (; runs.has_any_in_row(cells.first) && cells.first[2] < length; cells.first[2] += piece) {
      cells.count = smaller(piece, length - cells.first[2]);
      const double* values = field.read(cells);
      runs.for_each_in(cells,
                       [&](Index run, Index first, Index last) { of_run[run].add(values + first, values + last); });
    }
  }
}

template <class Readable>
Buffer<Total> SealedRegions::totals(const Readable& field) const {
  const auto found = team_.allocate<RunTotal>(runs_.size());
  over_range<add_up_runs<Readable>>(team_, n_[0] * n_[1], n_[2], field, runs(), n_[2], found.data());
  const Mirror<RunTotal> of_run = team_.fetch(found);
  auto of_region = team_.host().allocate<Total>(std::ssize(regions_));
  for (Index run = 0; run < found.size(); ++run) {
    of_region[on_host_[run].cluster].sum += of_run[run].sum;
    of_region[on_host_[run].cluster].magnitude += of_run[run].magnitude;
  }
  shared_.add_up(of_region.data());
  for (Index region = 0; region < of_region.size(); ++region) {
    of_region[region].mean = of_region[region].sum / static_cast<double>(regions_[region].cells);
  }
  return of_region;
}

}  // namespace multirung
