#include "graph/roots.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/grouping.hpp"
#include "backend/loops.hpp"

namespace multirung {
namespace {

constexpr std::int32_t unclaimed = -2;

// Aggregates grow within fixed sets of nodes, so that threads can work apart and still agree.

/// On the host a set is a range.
struct NodeRange {
  [[nodiscard]] MULTIRUNG_KERNEL bool has(std::int32_t node) const { return node >= begin && node < end; }

  template <class Visit>
  MULTIRUNG_KERNEL void for_each(const Visit& visit) const {
    for (auto node = static_cast<std::int32_t>(begin); node < end; ++node) visit(node);
  }

  Index begin;
  Index end;
};

/// A range spans several times the usual reach of a node's links.
Index range_length(const Network& network) {
  constexpr Index samples = 255;
  std::array<Index, samples> reaches{};
  for (Index sample = 0; sample < samples && network.size() > 0; ++sample) {
    const Index node = network.size() * sample / samples;
    for (const Link& link : network.nodes[node].links()) reaches[sample] = std::max(reaches[sample], link.to - node);
  }
  std::nth_element(reaches.begin(), reaches.begin() + samples / 2, reaches.end());
  return std::max<Index>(32768, 8 * reaches[samples / 2]);
}

/// On a GPU it is a district.
struct District {
  [[nodiscard]] MULTIRUNG_KERNEL bool has(std::int32_t node) const { return district_of[node] == number; }

  template <class Visit>
  MULTIRUNG_KERNEL void for_each(const Visit& visit) const {
    for (const std::int32_t node : nodes_of[number]) visit(node);
  }

  const std::int32_t* district_of;
  Groups::View nodes_of;
  Index number;
};

struct Aggregator {
  template <class Set>
  MULTIRUNG_KERNEL void grow_in(const Set set) const {
    set.for_each([&](std::int32_t node) { weigh(node); });
    set.for_each([&](std::int32_t node) {
      if (root_of[node] == unclaimed) grow(node, set);
    });
  }

  MULTIRUNG_KERNEL void weigh(Index node) const {
    float most = 0;
    float sum = 0;
    for (const Link& link : nodes[node].links()) {
      most = larger(link.g, most);
      sum += std::abs(link.g);
    }
    strongest[node] = most;
    root_of[node] = nodes[node].ground() >= 4 * sum ? dropped : unclaimed;
  }

  /// Takes the root's strong neighbours, and then nodes that have two strong links to those taken. On a chain, where
  /// there are none such, it goes on to three nodes.
  template <class Set>
  MULTIRUNG_KERNEL void grow(std::int32_t root, const Set& set) const {
    constexpr int most = 8;
    constexpr int most_seen = 64;
    constexpr std::int32_t seen_once = unclaimed - 1;
    SmallArray<std::int32_t, most> members{root};
    int count = 1;
    SmallArray<std::int32_t, most_seen> seen;
    int seen_count = 0;
    root_of[root] = root;
    for (int next = 0; next < count && count < most; ++next) {
      const std::int32_t from = members[next];
      for (const Link& link : nodes[from].links()) {
        if (!set.has(link.to) || root_of[link.to] > unclaimed) continue;
        if (link.g < strong_share * larger(strongest[from], strongest[link.to])) continue;
        if (next == 0 || root_of[link.to] == seen_once) {
          root_of[members[count++] = link.to] = root;
          if (count == most) break;
        } else if (seen_count < most_seen) {
          root_of[seen[seen_count++] = link.to] = seen_once;
        }
      }
    }
    for (int i = 0; i < seen_count; ++i) {
      if (root_of[seen[i]] == seen_once) root_of[seen[i]] = count++ < 3 ? root : unclaimed;
    }
    if (count == 1) root_of[root] = unclaimed;
  }

  /// A node joins the aggregate that it is most strongly tied to. Only if there is none does it pair up with another
  /// that is left over. Outside the set it sees `grown`, the roots as they were before any joined.
  template <class Set>
  MULTIRUNG_KERNEL void join_leftovers(const Set set, const std::int32_t* grown) const {
    const auto seen_root = [&](std::int32_t node) { return set.has(node) ? root_of[node] : grown[node]; };
    set.for_each([&](std::int32_t node) {
      if (root_of[node] != unclaimed) return;
      const Link* best = nullptr;
      // It cannot join a ghost, so any strong link of its own rank's will do better.
      const auto worth = [&](const Link& link) { return link.to < size ? link.g : strong_share * link.g; };
      for (const Link& link : nodes[node].links()) {
        if (seen_root(link.to) != dropped && (best == nullptr || worth(link) > worth(*best))) best = &link;
      }
      if (best == nullptr || best->g < strong_share * strongest[node]) {
        root_of[node] = dropped;  // It is tied mostly to nodes that are.
        return;
      }
      if (set.has(best->to) && root_of[best->to] == unclaimed) root_of[best->to] = best->to;
      root_of[node] = seen_root(best->to) != unclaimed ? seen_root(best->to) : node;
    });
  }

  const Node* nodes;
  Index size;
  float* strongest;
  std::int32_t* root_of;
};

MULTIRUNG_LOOP void grow_in_district(const Aggregator aggregator, District all, Index number, Index) {
  aggregator.grow_in(District{all.district_of, all.nodes_of, number});
}

MULTIRUNG_LOOP void join_in_district(const Aggregator aggregator, District all, const std::int32_t* grown, Index number,
                                     Index) {
  aggregator.join_leftovers(District{all.district_of, all.nodes_of, number}, grown);
}

}  // namespace

Buffer<std::int32_t> find_roots(const Network& network, const Team& team) {
  const Index size = network.size();
  auto root_of = team.allocate_once<std::int32_t>(network.size_with_ghosts());
  const auto strongest = team.allocate_once<float>(size);
  const Aggregator aggregator{network.nodes.data(), size, strongest.data(), root_of.data()};
  if (team.device() != nullptr) {
    const Groups districts = group_by(team, network.district_of, network.districts);
    const District all{network.district_of.data(), districts.view(), 0};
    over_items<grow_in_district>(team, network.districts, aggregator, all);
    const auto grown = team.allocate_once<std::int32_t>(size);
    team.copy(root_of.data(), size, grown.data());
    over_items<join_in_district>(team, network.districts, aggregator, all, grown.data());
    return root_of;
  }
  const Index length = range_length(network);
  team.share((size + length - 1) / length, length * cells_per_node, [&](Index begin, Index end) {
    for (Index range = begin; range < end; ++range) {
      aggregator.grow_in(NodeRange{range * length, std::min((range + 1) * length, size)});
    }
  });
  std::fill_n(root_of.data() + size, network.ghosts.size(), unclaimed);
  aggregator.join_leftovers(NodeRange{0, size}, root_of.data());
  return root_of;
}

}  // namespace multirung
