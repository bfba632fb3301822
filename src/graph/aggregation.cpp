#include "graph/aggregation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

namespace multirung {
namespace {

using Numbers = Buffer<std::int32_t>;
constexpr std::int32_t dropped = -1;
constexpr std::int32_t unclaimed = -2;

/// Aggregates grow within chunks of this many nodes, so that threads can work apart and still agree. A chunk spans
/// several times the usual reach of a node's links.
Index chunk_for(const Network& network) {
  constexpr Index samples = 255;
  std::array<Index, samples> reaches{};
  for (Index sample = 0; sample < samples && network.size() > 0; ++sample) {
    const Index node = network.size() * sample / samples;
    for (const Link& link : network.nodes[node].links()) reaches[sample] = std::max(reaches[sample], link.to - node);
  }
  std::nth_element(reaches.begin(), reaches.begin() + samples / 2, reaches.end());
  return std::max<Index>(32768, 8 * reaches[samples / 2]);
}

class Aggregator {
 public:
  Aggregator(const Network& fine, const Team& team)
      : nodes_(fine.nodes.data()), strongest_(fine.size()), root_of_(fine.size()) {
    const Index chunk = chunk_for(fine);
    team.share((fine.size() + chunk - 1) / chunk, chunk * cells_per_node, [&](Index begin, Index end) {
      for (Index first = begin * chunk; first < end * chunk; first += chunk) {
        const Index last = std::min(first + chunk, fine.size());
        for (Index node = first; node < last; ++node) weigh(node);
        for (Index node = first; node < last; ++node) {
          if (root_of_[node] == unclaimed) grow(static_cast<std::int32_t>(node), first, last);
        }
      }
    });
    join_leftovers();
  }

  /// For each node, the one that its aggregate grew from, or `dropped`.
  [[nodiscard]] const Buffer<std::int32_t>& root_of() const { return root_of_; }

 private:
  void weigh(Index node) const {
    float sum = 0;
    for (const Link& link : nodes_[node].links()) {
      strongest_[node] = std::max(strongest_[node], link.g);
      sum += std::abs(link.g);
    }
    root_of_[node] = nodes_[node].ground() >= 4 * sum ? dropped : unclaimed;
  }

  /// Takes the root's strong neighbours, and then nodes that have two strong links to those taken. On a chain, where
  /// there are none such, it goes on to three nodes.
  void grow(std::int32_t root, Index first, Index last) const {
    constexpr int most = 8;
    std::array<std::int32_t, most> members{root};
    int size = 1;
    const std::int32_t seen_once = unclaimed - 1;
    std::array<std::int32_t, 64> seen;
    int seen_count = 0;
    root_of_[root] = root;
    for (int next = 0; next < size && size < most; ++next) {
      const std::int32_t from = members[next];
      for (const Link& link : nodes_[from].links()) {
        if (link.to < first || link.to >= last || root_of_[link.to] > unclaimed) continue;
        if (link.g < strong_share * std::max(strongest_[from], strongest_[link.to])) continue;
        if (next == 0 || root_of_[link.to] == seen_once) {
          root_of_[members[size++] = link.to] = root;
          if (size == most) break;
        } else if (seen_count < std::ssize(seen)) {
          root_of_[seen[seen_count++] = link.to] = seen_once;
        }
      }
    }
    for (int i = 0; i < seen_count; ++i) {
      if (root_of_[seen[i]] == seen_once) root_of_[seen[i]] = size++ < 3 ? root : unclaimed;
    }
    if (size == 1) root_of_[root] = unclaimed;
  }

  /// A node joins the aggregate that it is most strongly tied to. Only if there is none does it pair up with another
  /// that is left over.
  void join_leftovers() const {
    for (Index node = 0; node < root_of_.size(); ++node) {
      if (root_of_[node] != unclaimed) continue;
      const Link* best = nullptr;
      for (const Link& link : nodes_[node].links()) {
        if (root_of_[link.to] != dropped && (best == nullptr || link.g > best->g)) best = &link;
      }
      if (best == nullptr || best->g < strong_share * strongest_[node]) {
        root_of_[node] = dropped;  // It is tied mostly to nodes that are.
        continue;
      }
      if (root_of_[best->to] == unclaimed) root_of_[best->to] = best->to;
      root_of_[node] = root_of_[best->to];
    }
  }

  const Node* nodes_;
  Buffer<float> strongest_;
  Buffer<std::int32_t> root_of_;
};

}  // namespace

Aggregation aggregate(const Network& fine, const Team& team) {
  const Aggregator aggregator(fine, team);
  const Buffer<std::int32_t>& root_of = aggregator.root_of();
  const Buffer<std::int32_t> coarse_of(fine.size());
  std::int32_t count = 0;
  for (Index node = 0; node < fine.size(); ++node) coarse_of[node] = root_of[node] == node ? count++ : dropped;

  Numbers first_member(count + 1);
  for (Index node = 0; node < fine.size(); ++node) {
    if (root_of[node] != dropped) ++first_member[coarse_of[node] = coarse_of[root_of[node]]];
  }
  std::partial_sum(first_member.data(), first_member.data() + count + 1, first_member.data());
  Numbers members(first_member[count]);
  for (Index node = fine.size() - 1; node >= 0; --node) {
    if (coarse_of[node] != dropped) members[--first_member[coarse_of[node]]] = static_cast<std::int32_t>(node);
  }

  const auto contract = [&](Index begin, Index end, Node* nodes, LinkWriter& writer) {
    // By coarse node, after a place for the dropped ones: the sum of the links to it. There is no branch in the
    // gathering.
    const Buffer<float> sums(count + 1);
    float* sum_to = sums.data() + 1;
    std::vector<std::int32_t> reached;
    for (Index coarse = begin; coarse < end; ++coarse) {
      Node& node = nodes[coarse];
      std::size_t size = 0;
      for (Index i = first_member[coarse]; i < first_member[coarse + 1]; ++i) {
        const Node& member = fine.nodes[members[i]];
        __builtin_prefetch(&fine.nodes[members[std::min(i + 16, members.size() - 1)]]);
        __builtin_prefetch(fine.nodes[members[std::min(i + 8, members.size() - 1)]].first_link);
        node.mass += member.mass;
        node.wall += member.wall;
        if (reached.size() < size + member.degree) reached.resize(size + member.degree);
        for (const Link& link : member.links()) {
          const std::int32_t other = reached[size] = coarse_of[link.to];
          size += sum_to[other] == 0 ? 1 : 0;
          sum_to[other] += link.g;
        }
      }
      node.wall = coupling * (node.wall + std::exchange(sum_to[dropped], 0));
      sum_to[coarse] = 0;
      for (const std::int32_t other : std::span(reached).first(size)) {
        writer.add_if_positive(other, coupling * std::exchange(sum_to[other], 0));
      }
      writer.finish(node);
    }
  };
  Network network(count, fine.links(), count, team, contract);
  return {std::move(network), std::move(first_member), std::move(members)};
}

}  // namespace multirung
