#include "grid/regions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "grid/region_totals.hpp"

namespace multirung {
namespace {

/// A c or a side's conductance under this share of the largest coefficient is lost in single precision.
constexpr double negligible = 1e-32;

/// Says which runs of a row are grounded. A fixed cell grounds all that it is joined to.
class RowGrounds {
 public:
  RowGrounds(const Medium& medium, Index k, Index j, double* room)
      : kinds_(&medium.kinds[medium.box.at({k, j, 0})]),
        ground_(medium.grounds({{k, j, 0}, medium.n[2], room})),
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

struct IterateReader {
  [[nodiscard]] MULTIRUNG_KERNEL const double* read(const Segment& cells) const { return u.from(cells.first); }

  Iterate u;
};

MULTIRUNG_LOOP void centre_cells(const RunsView& sealed, const Total* totals, Iterate u, const Segment& cells) {
  subtract_means(sealed, totals, cells, u.from(cells.first));
}

}  // namespace

SealedRegions::SealedRegions(const Medium& medium) : n_(medium.n), team_(medium.team()) {
  // No search is needed if c grounds every cell, or if all cells are joined and one is grounded.
  const double least = negligible * medium.scale;
  if (std::abs(medium.constant_c) > least) return;
  if (!medium.has_void && !medium.has_closed_faces && (medium.has_fixed || medium.strongest_ground > least)) return;

  const Medium& host = medium.on_host(Medium::Detail::outline);
  const Runs runs = find_clusters(host);
  std::vector<double> room(n_[2]);
  constexpr Index grounded = -1;
  constexpr Index unseen = -2;
  std::vector<Index> region_of(runs.clusters, unseen);
  const Index rows = n_[0] * n_[1];
  for (Index row = 0, open = runs.clusters; row < rows && open > 0; ++row) {
    const auto of_row = runs.of_row(row);
    if (std::all_of(of_row.begin(), of_row.end(), [&](const Run& run) { return region_of[run.cluster] == grounded; }))
      continue;
    const RowGrounds grounds(host, row / n_[1], row % n_[1], room.data());
    for (const Run& run : of_row) {
      if (region_of[run.cluster] == grounded || !grounds.holds(run.begin, run.end)) continue;
      region_of[run.cluster] = grounded;
      --open;
    }
  }
  if (std::find(region_of.begin(), region_of.end(), unseen) == region_of.end()) return;
  Runs sealed;
  for (Index row = 0; row < rows; ++row) {
    for (const Run& run : runs.of_row(row)) {
      Index& region = region_of[run.cluster];
      if (region == grounded) continue;
      if (region == unseen) {
        region = sealed.clusters++;
        regions_.push_back({{row / n_[1], row % n_[1], run.begin}, 0});
      }
      regions_[region].cells += run.end - run.begin;
      sealed.all.push_back({run.begin, run.end, region});
    }
    sealed.first.push_back(std::ssize(sealed.all));
  }
  runs_ = {std::move(sealed), medium};
}

void SealedRegions::remove_means(Iterate u) const {
  const Buffer<Total> found = totals(IterateReader{u});
  over_cells<centre_cells>(team_, n_, runs(), team_.show(found.values()).data, u);
}

}  // namespace multirung
