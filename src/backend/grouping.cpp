#include "backend/grouping.hpp"

#include <numeric>

#include "backend/atomics.hpp"
#include "backend/loops.hpp"

namespace multirung {
namespace {

/// So many counts are one thread's on a GPU.
constexpr Index counts_in_piece = 32;

template <class T>
MULTIRUNG_LOOP void add_up_pieces(T* counts, Index size, T* of_piece, Index begin, Index end) {
  for (Index piece = begin; piece < end; ++piece) {
    T sum = 0;
    for (Index i = piece * counts_in_piece; i < smaller((piece + 1) * counts_in_piece, size); ++i) {
      counts[i] = sum += counts[i];
    }
    of_piece[piece] = sum;
  }
}

template <class T>
MULTIRUNG_LOOP void add_earlier_pieces(T* counts, const T* of_piece, Index begin, Index end) {
  for (Index i = larger(begin, Index{counts_in_piece}); i < end; ++i) counts[i] += of_piece[i / counts_in_piece - 1];
}

/// The room holds the sums of the pieces, then those of their pieces, and so on.
template <class T>
void add_up_in_tree(const Team& team, T* counts, Index size, T* room) {
  const Index pieces = round_up(size, counts_in_piece) / counts_in_piece;
  over_range<add_up_pieces<T>>(team, pieces, counts_in_piece, counts, size, room);
  if (pieces == 1) return;
  add_up_in_tree(team, room, pieces, room + pieces);
  over_range<add_earlier_pieces<T>>(team, size, 1, counts, room);
}

MULTIRUNG_LOOP void count_items(const std::int32_t* group_of, std::int32_t* sizes, Index begin, Index end) {
  for (Index item = begin; item < end; ++item) {
    if (group_of[item] >= 0) add_to(sizes[group_of[item]], 1);
  }
}

/// Fills each group from its end, in whatever order the threads come.
MULTIRUNG_LOOP void deal_items(const std::int32_t* group_of, std::int32_t* ends, std::int32_t* items, Index begin,
                               Index end) {
  for (Index item = begin; item < end; ++item) {
    if (group_of[item] >= 0) items[add_to(ends[group_of[item]], -1)] = static_cast<std::int32_t>(item);
  }
}

MULTIRUNG_LOOP void rank_items(const std::int32_t* group_of, Groups::View dealt, std::int32_t* sorted, Index begin,
                               Index end) {
  for (const std::int32_t item : Slice<const std::int32_t>{dealt.items + begin, dealt.items + end}) {
    Index place = dealt.first[group_of[item]];
    for (const std::int32_t other : dealt[group_of[item]]) place += other < item ? 1 : 0;
    sorted[place] = item;
  }
}

Groups group_on_gpu(const Team& team, const Buffer<std::int32_t>& group_of, Index groups) {
  auto first = team.allocate_once<std::int32_t>(groups + 1);
  over_range<count_items>(team, group_of.size(), 1, group_of.data(), first.data());
  const auto dealt = team.allocate_once<std::int32_t>(add_up(team, first));
  over_range<deal_items>(team, group_of.size(), 1, group_of.data(), first.data(), dealt.data());
  auto sorted = team.allocate_once<std::int32_t>(dealt.size());
  over_range<rank_items>(team, dealt.size(), 1, group_of.data(), Groups::View{first.data(), dealt.data()},
                         sorted.data());
  return {std::move(first), std::move(sorted)};
}

}  // namespace

template <class T>
T add_up(const Team& team, const Buffer<T>& counts) {
  if (team.device() == nullptr)
    return std::partial_sum(counts.data(), counts.data() + counts.size(), counts.data())[-1];
  constexpr Index most_depth = 13;
  const auto room = team.allocate_once<T>(counts.size() / (counts_in_piece - 1) + most_depth);
  add_up_in_tree(team, counts.data(), counts.size(), room.data());
  T total = 0;
  team.copy(counts.data() + counts.size() - 1, 1, &total);
  return total;
}

template std::int32_t add_up(const Team&, const Buffer<std::int32_t>&);
template Index add_up(const Team&, const Buffer<Index>&);

Groups group_by(const Team& team, const Buffer<std::int32_t>& group_of, Index groups) {
  if (team.device() != nullptr) return group_on_gpu(team, group_of, groups);
  Buffer<std::int32_t> first(groups + 1);
  for (const std::int32_t group : group_of.values()) {
    if (group >= 0) ++first[group];
  }
  Buffer<std::int32_t> items(add_up(team, first));
  for (Index item = group_of.size() - 1; item >= 0; --item) {
    if (group_of[item] >= 0) items[--first[group_of[item]]] = static_cast<std::int32_t>(item);
  }
  return {std::move(first), std::move(items)};
}

}  // namespace multirung
