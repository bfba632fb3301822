#include "grid/regions.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/disjoint_sets.hpp"

namespace multirung {
namespace {

/// A c or a side's conductance under this share of the largest coefficient is lost in single precision.
constexpr double negligible = 1e-32;

/// The runs of joined cells in each row. A fixed cell counts like any other, and grounds what it is joined to.
struct Runs {
  std::vector<Run> all;
  std::vector<Index> first;  ///< For each row, and one past the last.
  std::vector<char> grounded;
};

bool is_grounded(const Medium& medium, const std::uint8_t* kinds, const double* ground, const Run& run) {
  const double least = negligible * medium.scale;
  return std::memchr(kinds + run.begin, fixed_cell, run.end - run.begin) != nullptr ||
         (ground != nullptr && std::any_of(ground + run.begin, ground + run.end, [=](double g) { return g > least; }));
}

void find_runs(const Medium& medium, Index row, double* room, Runs& runs) {
  const Index k = row / medium.n[1];
  const Index j = row % medium.n[1];
  const auto length = static_cast<std::int32_t>(medium.n[2]);
  const std::uint8_t* kinds = &medium.kinds[medium.box.at({k, j, 0})];
  const double* ground = medium.with_sides(&Side::conductance, k, j, medium.mass_row(k, j), room);
  if (ground != room && !medium.c_varies) ground = nullptr;
  for (std::int32_t begin = 0; begin < length;) {
    if (kinds[begin] == void_cell) {
      ++begin;
      continue;
    }
    std::int32_t end = begin + 1;
    if (medium.has_closed_faces) {
      while (end < length && kinds[end] != void_cell && medium.is_open(2, {k, j, end})) ++end;
    } else {
      const void* stop = std::memchr(kinds + begin, void_cell, length - begin);
      end = stop == nullptr ? length : static_cast<std::int32_t>(static_cast<const std::uint8_t*>(stop) - kinds);
    }
    runs.all.push_back({begin, end, 0});
    runs.grounded.push_back(static_cast<char>(is_grounded(medium, kinds, ground, runs.all.back())));
    begin = end;
  }
  runs.first.push_back(std::ssize(runs.all));
}

Runs find_runs(const Medium& medium, const Team& team) {
  const Index rows = medium.n[0] * medium.n[1];
  const int count = team.parts_for(rows * medium.n[2]);
  std::vector<Runs> parts(count);
  Team::run(count, [&](int part) {
    std::vector<double> room(medium.n[2]);
    for (Index row = rows * part / count; row < rows * (part + 1) / count; ++row) {
      find_runs(medium, row, room.data(), parts[part]);
    }
  });
  Runs runs{{}, {0}, {}};
  for (const Runs& part : parts) {
    for (const Index first : part.first) runs.first.push_back(std::ssize(runs.all) + first);
    runs.all.insert(runs.all.end(), part.all.begin(), part.all.end());
    runs.grounded.insert(runs.grounded.end(), part.grounded.begin(), part.grounded.end());
  }
  return runs;
}

/// Joins the runs of row (k, j) to those of the row before it along `axis`.
void join_rows(const Medium& medium, const Runs& runs, Triple cell, int axis, DisjointSets& sets) {
  if (cell[axis] == 0 && !medium.periodic[axis]) return;
  Triple before = cell;
  before[axis] = (cell[axis] == 0 ? medium.n[axis] : cell[axis]) - 1;
  const Index row = cell[0] * medium.n[1] + cell[1];
  const Index other_row = before[0] * medium.n[1] + before[1];
  for (Index a = runs.first[row], b = runs.first[other_row]; a < runs.first[row + 1] && b < runs.first[other_row + 1];) {
    const Index end = std::min(runs.all[a].end, runs.all[b].end);
    cell[2] = std::max(runs.all[a].begin, runs.all[b].begin);
    while (medium.has_closed_faces && cell[2] < end && !medium.is_open(axis, cell)) ++cell[2];
    if (cell[2] < end) sets.join(a, b);
    ++(runs.all[a].end == end ? a : b);
  }
}

DisjointSets connect(const Medium& medium, const Runs& runs) {
  DisjointSets sets;
  sets.reset(std::ssize(runs.all));
  for (Index k = 0, row = 0; k < medium.n[0]; ++k) {
    for (Index j = 0; j < medium.n[1]; ++j, ++row) {
      join_rows(medium, runs, {k, j, 0}, 0, sets);
      join_rows(medium, runs, {k, j, 0}, 1, sets);
      const bool ends_meet = medium.periodic[2] && medium.kind({k, j, 0}) != void_cell &&
                             medium.kind({k, j, -1}) != void_cell && medium.is_open(2, {k, j, 0});
      if (ends_meet) sets.join(runs.first[row], runs.first[row + 1] - 1);
    }
  }
  return sets;
}

/// Spares the search where c grounds every cell, or where all cells are joined and the first row is grounded.
bool plainly_has_none(const Medium& medium) {
  if (!medium.c_varies && medium.c[0] > negligible * medium.scale) return true;
  if (medium.has_void || medium.has_closed_faces) return false;
  std::vector<double> room(medium.n[2]);
  Runs runs;
  find_runs(medium, 0, room.data(), runs);
  return runs.grounded[0] != 0;
}

}  // namespace

SealedRegions::SealedRegions(const Medium& medium, const Team& team) : n_(medium.n), team_(team) {
  if (plainly_has_none(medium)) return;
  Runs runs = find_runs(medium, team);
  DisjointSets sets = connect(medium, runs);
  for (Index run = 0; run < std::ssize(runs.all); ++run) {
    if (runs.grounded[run] != 0) runs.grounded[sets.find(run)] = 1;
  }
  first_run_.push_back(0);
  for (Index row = 0; row < n_[0] * n_[1]; ++row) {
    for (Index index = runs.first[row]; index < runs.first[row + 1]; ++index) {
      const Index root = sets.find(index);
      if (runs.grounded[root] != 0) continue;
      Run& run = runs.all[index];
      run.region = root == index ? std::ssize(regions_) : runs.all[root].region;
      if (root == index) regions_.push_back({{row / n_[1], row % n_[1], run.begin}, 0});
      regions_[run.region].cells += run.end - run.begin;
      runs_.push_back(run);
    }
    first_run_.push_back(std::ssize(runs_));
  }
}

std::vector<SealedRegions::Total> SealedRegions::totals(FunctionRef<const double*(Index, Index, double*)> row) const {
  std::vector<Total> of_run(runs_.size());
  team_.share(n_[0] * n_[1], n_[2], [&](Index begin, Index end) {
    std::vector<double> room(n_[2]);
    for (Index index = begin; index < end; ++index) {
      if (first_run_[index] == first_run_[index + 1]) continue;
      const double* values = row(index / n_[1], index % n_[1], room.data());
      for (Index run = first_run_[index]; run < first_run_[index + 1]; ++run) {
        double sum = 0;
        double magnitude = 0;
        // Four terms at a time, since an addition must wait for the one before it.
        const double* from = values + runs_[run].begin;
        for (; from + 4 <= values + runs_[run].end; from += 4) {
          sum += (from[0] + from[2]) + (from[1] + from[3]);
          magnitude += (std::abs(from[0]) + std::abs(from[2])) + (std::abs(from[1]) + std::abs(from[3]));
        }
        for (; from < values + runs_[run].end; ++from) {
          sum += *from;
          magnitude += std::abs(*from);
        }
        of_run[run] = {sum, magnitude};
      }
    }
  });
  std::vector<Total> of_region(regions_.size());
  for (std::size_t run = 0; run < runs_.size(); ++run) {
    of_region[runs_[run].region].sum += of_run[run].sum;
    of_region[runs_[run].region].magnitude += of_run[run].magnitude;
  }
  return of_region;
}

void SealedRegions::subtract(std::span<const double> amount, Index k, Index j, double* row) const {
  for (const Run& run : runs(k, j)) {
    const double each = amount[run.region];
    for (Index x = run.begin; x < run.end; ++x) row[x] -= each;
  }
}

}  // namespace multirung
