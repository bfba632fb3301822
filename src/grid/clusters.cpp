#include "grid/clusters.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "backend/disjoint_sets.hpp"

namespace multirung {
namespace {

/// Bit i is set if cell i of eight is a member.
std::uint64_t member_bits(const std::uint8_t* kinds, Members members) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, kinds, sizeof bytes);
  // The product gathers the lowest bit of each byte in its top byte.
  return (((members == Members::fixed ? 0 : bytes) | bytes >> 1) & 0x0101010101010101) * 0x0102040810204080 >> 56;
}

bool may_be_cut(const Medium& medium, Members members) { return medium.has_closed_faces && members != Members::fixed; }

/// Appends the runs of one row, which it reads 64 cells at a time.
void append_runs(const Medium& medium, Members members, Index k, Index j, std::vector<Run>& runs) {
  const auto length = static_cast<std::int32_t>(medium.n[2]);
  const std::uint8_t* kinds = &medium.kinds[medium.box.at({k, j, 0})];
  const auto add = [&](std::int32_t begin, std::int32_t end) {
    for (std::int32_t x = begin + 1; may_be_cut(medium, members) && x < end; ++x) {
      if (!medium.is_open(2, {k, j, x})) runs.push_back({std::exchange(begin, x), x, 0});
    }
    runs.push_back({begin, end, 0});
  };
  std::int32_t begin = -1;  // Of the run that is open.
  for (std::int32_t x = 0; x < length; x += 64) {
    std::uint64_t bits = 0;
    for (int cell = 0; cell < 64; cell += 8) bits |= member_bits(kinds + x + cell, members) << cell;
    if (length - x < 64) bits &= (std::uint64_t{1} << (length - x)) - 1;
    for (std::uint64_t edges = bits ^ (bits << 1 | (begin >= 0 ? 1 : 0)); edges != 0; edges &= edges - 1) {
      const std::int32_t edge = x + std::countr_zero(edges);
      if (begin >= 0) add(begin, edge);
      begin = begin >= 0 ? -1 : edge;
    }
  }
  if (begin >= 0) add(begin, length);
}

/// Joins the runs of a cell's row to those of the row before it along `axis`.
void join_rows(const Medium& medium, Members members, const Runs& runs, Triple cell, int axis, DisjointSets& sets) {
  if (cell[axis] == 0 && !medium.periodic[axis]) return;
  const Triple before = neighbour_of(cell, axis, -1, medium.n);
  const Index row = cell[0] * medium.n[1] + cell[1];
  const Index other_row = before[0] * medium.n[1] + before[1];
  for (Index a = runs.first[row], b = runs.first[other_row];
       a < runs.first[row + 1] && b < runs.first[other_row + 1];) {
    const Index end = std::min(runs.all[a].end, runs.all[b].end);
    cell[2] = std::max(runs.all[a].begin, runs.all[b].begin);
    while (may_be_cut(medium, members) && cell[2] < end && !medium.is_open(axis, cell)) ++cell[2];
    if (cell[2] < end) sets.join(a, b);
    const Index a_is_done = runs.all[a].end == end ? 1 : 0;
    a += a_is_done;
    b += 1 - a_is_done;
  }
}

}  // namespace

Runs find_runs(const Medium& anywhere, Members members) {
  const Medium& medium = anywhere.on_host(Medium::Detail::outline);
  const Index rows = medium.n[0] * medium.n[1];
  const int count = medium.team().parts_for(rows * medium.n[2]);
  std::vector<Runs> parts(count);
  Team::run(count, [&](int part) {
    Runs own;
    for (Index row = rows * part / count; row < rows * (part + 1) / count; ++row) {
      append_runs(medium, members, row / medium.n[1], row % medium.n[1], own.all);
      own.first.push_back(std::ssize(own.all));
    }
    parts[part] = std::move(own);
  });
  Runs runs = std::move(parts[0]);
  for (const Runs& part : std::span(parts).subspan(1)) {
    for (const Index end : std::span(part.first).subspan(1)) runs.first.push_back(std::ssize(runs.all) + end);
    runs.all.insert(runs.all.end(), part.all.begin(), part.all.end());
  }
  return runs;
}

Runs find_clusters(const Medium& anywhere, Members members) {
  const Medium& medium = anywhere.on_host(Medium::Detail::outline);
  Runs runs = find_runs(medium, members);
  DisjointSets sets(std::ssize(runs.all));
  for (Index k = 0, row = 0; k < medium.n[0]; ++k) {
    for (Index j = 0; j < medium.n[1]; ++j, ++row) {
      join_rows(medium, members, runs, {k, j, 0}, 0, sets);
      join_rows(medium, members, runs, {k, j, 0}, 1, sets);
      if (!medium.periodic[2]) continue;
      const bool ends_are_fixed = medium.kind({k, j, 0}) == fixed_cell && medium.kind({k, j, -1}) == fixed_cell;
      if (members == Members::fixed ? ends_are_fixed : medium.is_open(2, {k, j, 0}))
        sets.join(runs.first[row], runs.first[row + 1] - 1);
    }
  }
  for (Index run = 0; run < std::ssize(runs.all); ++run) {
    const Index root = sets.find(run);
    runs.all[run].cluster = root == run ? runs.clusters++ : runs.all[root].cluster;
  }
  return runs;
}

}  // namespace multirung
