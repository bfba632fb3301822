#include "grid/clusters.hpp"

#include <bit>

#include "backend/disjoint_sets.hpp"
#include "backend/grouping.hpp"
#include "backend/loops.hpp"

namespace multirung {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The cells that belong to clusters, and the faces that join them.
struct Membership {
  [[nodiscard]] MULTIRUNG_KERNEL bool may_be_cut() const {
    return medium.has_closed_faces && members != Members::fixed;
  }

  /// Bit i is set if cell i is a member, of up to 64 cells.
  [[nodiscard]] MULTIRUNG_KERNEL std::uint64_t bits(const std::uint8_t* kinds, Index count) const {
    std::uint64_t all = 0;
    for (int cell = 0; cell < 64; cell += 8) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, kinds + cell, sizeof bytes);
      bytes = ((members == Members::fixed ? 0 : bytes) | bytes >> 1) & 0x0101010101010101;
      // The product gathers the lowest bit of each byte in its top byte.
      all |= bytes * 0x0102040810204080 >> 56 << cell;
    }
    return count < 64 ? all & ((std::uint64_t{1} << count) - 1) : all;
  }

  /// Calls `visit(x, starts, ends)` for each 64 cells of a row, and for the place after its last. A run starts at the
  /// cells whose bits are set in the one word, and ends before those of the other.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each_word(Index row, const Visit& visit) const {
    const Index k = row / medium.n[1];
    const Index j = row - k * medium.n[1];
    const std::uint8_t* kinds = medium.kinds + medium.box.at({k, j, 0});
    std::uint64_t own = 0;
    for (Index x = 0; x <= medium.n[2]; x += 64) {
      const std::uint64_t carried = own >> 63;
      own = bits(kinds + x, medium.n[2] - x);
      const std::uint64_t before = own << 1 | carried;
      std::uint64_t joined = own & before;
      for (std::uint64_t left = may_be_cut() ? joined : 0; left != 0; left &= left - 1) {
        if (!medium.is_open(2, {k, j, x + lowest_bit(left)})) joined ^= left & -left;
      }
      visit(x, own & ~joined, before & ~joined);
    }
  }

  /// Whether the ends of a row are joined.
  [[nodiscard]] MULTIRUNG_KERNEL bool wraps_round(const Triple& first) const {
    if (!medium.periodic[2]) return false;
    if (members != Members::fixed) return medium.is_open(2, first);
    return medium.kind(first) == fixed_cell && medium.kind(with(first, 2, -1)) == fixed_cell;
  }

  MediumView medium;
  Members members;
};

MULTIRUNG_LOOP void count_runs(const Membership& cells, Index* counts, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    Index count = 0;
    cells.for_each_word(row, [&](Index, std::uint64_t starts, std::uint64_t) { count += count_bits(starts); });
    counts[row] = count;
  }
}

MULTIRUNG_LOOP void write_runs(const Membership& cells, const Index* first, Run* runs, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    Run* to_start = runs + first[row];
    Run* to_end = to_start;
    cells.for_each_word(row, [&](Index x, std::uint64_t starts, std::uint64_t ends) {
      for (; starts != 0; starts &= starts - 1) to_start++->begin = static_cast<std::int32_t>(x + lowest_bit(starts));
      for (; ends != 0; ends &= ends - 1) to_end++->end = static_cast<std::int32_t>(x + lowest_bit(ends));
    });
  }
}

/// Joins the runs of a cell's row to those of the row before it along `axis`.
template <int axis>
MULTIRUNG_KERNEL void join_to_row_before(const Membership& cells, const RunsView& runs, DisjointSets sets,
                                         Triple cell) {
  if (cell[axis] == 0 && !cells.medium.periodic[axis]) return;
  const Index row = runs.row_of(cell);
  const Index other_row = runs.row_of(neighbour_of(cell, axis, -1, cells.medium.n));
  const Index last_a = runs.first[row + 1];
  const Index last_b = runs.first[other_row + 1];
  for (Index a = runs.first[row], b = runs.first[other_row]; a < last_a && b < last_b;) {
    const Index end = smaller(runs.all[a].end, runs.all[b].end);
    cell[2] = larger(runs.all[a].begin, runs.all[b].begin);
    while (cells.may_be_cut() && cell[2] < end && !cells.medium.is_open(axis, cell)) ++cell[2];
    if (cell[2] < end) sets.join(a, b);
    const Index a_is_done = runs.all[a].end == end ? 1 : 0;
    a += a_is_done;
    b += 1 - a_is_done;
  }
}

MULTIRUNG_LOOP void join_rows(const Membership& cells, const RunsView runs, DisjointSets sets, Index begin, Index end) {
  for (Index row = begin; row < end; ++row) {
    const Triple first{row / runs.rows_in_plane, row % runs.rows_in_plane, 0};
    join_to_row_before<0>(cells, runs, sets, first);
    join_to_row_before<1>(cells, runs, sets, first);
    if (cells.wraps_round(first)) sets.join(runs.first[row], runs.first[row + 1] - 1);
  }
}

MULTIRUNG_LOOP void name_clusters(DisjointSets sets, Run* runs, Index begin, Index end) {
  for (Index run = begin; run < end; ++run) runs[run].cluster = sets.find(run);
}

}  // namespace

Runs find_runs(const Medium& medium, Members members) {
  const Team& team = medium.team();
  const Membership cells{medium.view(), members};
  const Index rows = medium.n[0] * medium.n[1];
  auto first = team.allocate_once<Index>(rows + 1);
  over_range<count_runs>(team, rows, medium.n[2], cells, first.data() + 1);
  auto all = team.allocate_once<Run>(add_up(team, first));
  over_range<write_runs>(team, rows, medium.n[2], cells, first.data(), all.data());
  return {std::move(all), std::move(first), medium.n[1]};
}

Runs find_clusters(const Medium& medium, Members members) {
  const Team& team = medium.team();
  Runs runs = find_runs(medium, members);
  const auto to_parent = team.allocate_once<Index>(runs.size());
  const DisjointSets sets{to_parent.data()};
  over_range<join_rows>(team, runs.view().rows, medium.n[2], Membership{medium.view(), members}, runs.view(), sets);
  over_range<name_clusters>(team, runs.size(), 1, sets, runs.all.data());
  return runs;
}

}  // namespace multirung
