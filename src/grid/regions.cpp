#include "grid/regions.hpp"

#include <algorithm>
#include <cmath>

#include "backend/atomics.hpp"
#include "backend/grouping.hpp"
#include "grid/region_totals.hpp"

namespace multirung {
namespace {

/// A c or a side's conductance under this share of the largest coefficient is lost in single precision.
constexpr double negligible = 1e-32;

struct Mark {
  void operator+=(Mark other) { is_set |= other.is_set; }

  bool is_set;
};

/// A fixed cell grounds all that it is joined to.
MULTIRUNG_LOOP void mark_grounded(const MediumView& medium, const RunsView& runs, Mark* is_grounded,
                                  const Segment& cells) {
  const std::uint8_t* kinds = medium.kinds + medium.box.at(cells.first);
  const double* ground = nullptr;
  runs.for_each_in(cells, [&](Index run, Index begin, Index end) {
    bool& mark = is_grounded[runs.all[run].cluster].is_set;
    if (peek(mark)) return;
    if (ground == nullptr) ground = medium.grounds(cells);
    int count = 0;
    for (Index x = begin; x < end; ++x) count |= kinds[x] & fixed_cell;
    const bool has_ground = ground == cells.room || medium.c_varies;
    for (Index x = begin; has_ground && x < end; ++x) count |= std::abs(ground[x]) > negligible * medium.scale ? 1 : 0;
    if (count != 0) poke(mark, true);
  });
}

MULTIRUNG_LOOP void count_sealed(const RunsView& runs, const Mark* is_grounded, Index* counts, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    for (const Run& run : runs.of_row(row)) counts[row] += is_grounded[run.cluster].is_set ? 0 : 1;
  }
}

MULTIRUNG_LOOP void keep_sealed(const RunsView& runs, const Mark* is_grounded, const Index* first, Run* kept,
                                Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    Run* to = kept + first[row];
    for (const Run& run : runs.of_row(row)) {
      if (!is_grounded[run.cluster].is_set) *to++ = run;
    }
  }
}

/// The runs of the clusters that nothing grounds.
Runs find_sealed_runs(const Medium& medium, SharedClusters& shared) {
  const Team& team = medium.team();
  const Runs runs = find_clusters(medium);
  shared = SharedClusters(medium, runs);
  const RunsView all = runs.view();
  const auto is_grounded = team.allocate_once<Mark>(runs.size());
  over_cells<mark_grounded>(team, medium.n, medium, all, is_grounded.data());
  shared.add_up(is_grounded.data());
  auto first = team.allocate_once<Index>(all.rows + 1);
  over_range<count_sealed>(team, all.rows, cells_per_run, all, is_grounded.data(), first.data() + 1);
  auto kept = team.allocate_once<Run>(add_up(team, first));
  if (!team.ranks().any(kept.size() > 0)) return {};
  over_range<keep_sealed>(team, all.rows, cells_per_run, all, is_grounded.data(), first.data(), kept.data());
  return {std::move(kept), std::move(first), all.rows_in_plane};
}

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

  runs_ = find_sealed_runs(medium, shared_);
  if (runs_.first.size() == 0) return;
  // Clusters first appear in the order of their numbers.
  std::vector<Index> clusters;
  const auto region_of = [&](Index cluster) {
    const auto found = std::ranges::lower_bound(clusters, cluster);
    return found != clusters.end() && *found == cluster ? found - clusters.begin() : -1;
  };
  on_host_ = team_.fetch(runs_.all);
  const Mirror<Index> first = team_.fetch(runs_.first);
  Run* numbered = on_host_.copy.size() > 0 ? on_host_.copy.data() : runs_.all.data();
  const Triple& start = medium.partition.start();
  Index row = 0;
  for (Index index = 0; index < runs_.size(); ++index) {
    while (first[row + 1] <= index) ++row;
    Run& run = numbered[index];
    if (clusters.empty() || run.cluster > clusters.back()) {
      clusters.push_back(run.cluster);
      regions_.push_back({{start[0] + row / n_[1], start[1] + row % n_[1], start[2] + run.begin}});
    }
    regions_[run.cluster = region_of(run.cluster)].cells += run.end - run.begin;
  }
  if (numbered != runs_.all.data()) team_.copy(numbered, runs_.size(), runs_.all.data());
  shared_.renumber(region_of);
  shared_.add_up(regions_.data());
  count_ = team_.ranks().total(std::ssize(regions_) - std::ssize(shared_.repeats()));
}

void SealedRegions::Region::operator+=(const Region& part) {
  const auto& [own, other] = std::tie(first_cell, part.first_cell);
  const bool is_earlier = std::ranges::lexicographical_compare(other, own);
  if (part.cells > 0 && (cells == 0 || is_earlier)) first_cell = part.first_cell;
  cells += part.cells;
}

void SealedRegions::remove_means(Iterate u) const {
  const Buffer<Total> found = totals(IterateReader{u});
  over_cells<centre_cells>(team_, n_, runs(), team_.show(found.values()).data, u);
}

}  // namespace multirung
