#include "grid/regions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace multirung {
namespace {

/// A c or a side's conductance under this share of the largest coefficient is lost in single precision.
constexpr double negligible = 1e-32;

/// Says which runs of a row are grounded. A fixed cell grounds all that it is joined to.
class RowGrounds {
 public:
  RowGrounds(const Medium& medium, Index k, Index j, double* room)
      : kinds_(&medium.kinds[medium.box.at({k, j, 0})]),
        ground_(medium.with_sides(&Side::conductance, k, j, medium.mass_row(k, j), room)),
        has_ground_(ground_ == room || medium.c_varies),
        least_(negligible * medium.scale) {}

  [[nodiscard]] bool holds(Index begin, Index end) const {
    return std::memchr(kinds_ + begin, fixed_cell, end - begin) != nullptr ||
           (has_ground_ && std::any_of(ground_ + begin, ground_ + end, [&](double g) { return std::abs(g) > least_; }));
  }

 private:
  const std::uint8_t* kinds_;
  const double* ground_;
  bool has_ground_;
  double least_;
};

}  // namespace

SealedRegions::SealedRegions(const Medium& medium, const Team& team) : n_(medium.n), team_(team) {
  std::vector<double> room(n_[2]);
  // No search is needed if c grounds every cell, or if all cells are joined and the first row is grounded.
  if (!medium.c_varies && std::abs(medium.c[0]) > negligible * medium.scale) return;
  if (!medium.has_void && !medium.has_closed_faces && RowGrounds(medium, 0, 0, room.data()).holds(0, n_[2])) return;

  const Runs runs = find_clusters(medium, team);
  constexpr Index grounded = -1;
  constexpr Index unseen = -2;
  std::vector<Index> region_of(runs.clusters, unseen);
  const Index rows = n_[0] * n_[1];
  for (Index row = 0, open = runs.clusters; row < rows && open > 0; ++row) {
    const auto of_row = runs.of_row(row);
    if (std::all_of(of_row.begin(), of_row.end(), [&](const Run& run) { return region_of[run.cluster] == grounded; }))
      continue;
    const RowGrounds grounds(medium, row / n_[1], row % n_[1], room.data());
    for (const Run& run : of_row) {
      if (region_of[run.cluster] == grounded || !grounds.holds(run.begin, run.end)) continue;
      region_of[run.cluster] = grounded;
      --open;
    }
  }
  if (std::find(region_of.begin(), region_of.end(), unseen) == region_of.end()) return;
  for (Index row = 0; row < rows; ++row) {
    for (const Run& run : runs.of_row(row)) {
      Index& region = region_of[run.cluster];
      if (region == grounded) continue;
      if (region == unseen) {
        region = runs_.clusters++;
        regions_.push_back({{row / n_[1], row % n_[1], run.begin}, 0});
      }
      regions_[region].cells += run.end - run.begin;
      runs_.all.push_back({run.begin, run.end, region});
    }
    runs_.first.push_back(std::ssize(runs_.all));
  }
}

Buffer<SealedRegions::Total> SealedRegions::totals(FunctionRef<const double*(Index, Index, double*)> row) const {
  const auto of_run = team_.allocate<std::array<double, 2>>(std::ssize(runs_.all));
  team_.share_rows(n_, [&](Index k, Index j, double* room) {
    const Index index = k * n_[1] + j;
    if (runs(k, j).empty()) return;
    const double* values = row(k, j, room);
    for (Index run = runs_.first[index]; run < runs_.first[index + 1]; ++run) {
      double sum = 0;
      double magnitude = 0;
      // Four terms at a time, since an addition must wait for the one before it.
      const double* from = values + runs_.all[run].begin;
      for (; from + 4 <= values + runs_.all[run].end; from += 4) {
        sum += (from[0] + from[2]) + (from[1] + from[3]);
        magnitude += (std::abs(from[0]) + std::abs(from[2])) + (std::abs(from[1]) + std::abs(from[3]));
      }
      for (; from < values + runs_.all[run].end; ++from) {
        sum += *from;
        magnitude += std::abs(*from);
      }
      of_run[run] = {sum, magnitude};
    }
  });
  auto of_region = team_.allocate<Total>(std::ssize(regions_));
  for (Index run = 0; run < of_run.size(); ++run) {
    of_region[runs_.all[run].cluster].sum += of_run[run][0];
    of_region[runs_.all[run].cluster].magnitude += of_run[run][1];
  }
  for (Index region = 0; region < of_region.size(); ++region) {
    of_region[region].mean = of_region[region].sum / static_cast<double>(regions_[region].cells);
  }
  return of_region;
}

void SealedRegions::remove_means(FunctionRef<double*(Index, Index)> row) const {
  const Buffer<Total> found = totals([&](Index k, Index j, double*) -> const double* { return row(k, j); });
  team_.share(n_[0] * n_[1], n_[2], [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index)
      subtract_means(found, index / n_[1], index % n_[1], row(index / n_[1], index % n_[1]));
  });
}

void SealedRegions::subtract_means(const Buffer<Total>& totals, Index k, Index j, double* row) const {
  for (const Run& run : runs(k, j)) {
    const double mean = totals[run.cluster].mean;
    for (Index x = run.begin; x < run.end; ++x) row[x] -= mean;
  }
}

}  // namespace multirung
