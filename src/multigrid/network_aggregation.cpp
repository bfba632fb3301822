#include <algorithm>
#include <atomic>
#include <numeric>

#include "multigrid/aggregation.hpp"
#include "multigrid/series.hpp"
#include "multigrid/splitter.hpp"

namespace multirung {
namespace {

using Numbers = std::vector<std::int32_t>;
constexpr std::int32_t dropped = -1;
constexpr Index cells_per_node = 16;  ///< For sharing out work.

/// Items sorted by key: those of key i are items[first[i]] up to items[first[i + 1]].
struct Groups {
  Groups(const Numbers& key_of, Index keys) : first(keys + 1) {
    for (const std::int32_t key : key_of) {
      if (key != dropped) ++first[key];
    }
    std::partial_sum(first.begin(), first.end(), first.begin());
    items.resize(first.back());
    for (Index item = std::ssize(key_of) - 1; item >= 0; --item) {
      if (key_of[item] != dropped) items[--first[key_of[item]]] = static_cast<std::int32_t>(item);
    }
  }

  [[nodiscard]] std::span<const std::int32_t> of(Index key) const {
    return {items.data() + first[key], items.data() + first[key + 1]};
  }

  Numbers first;
  Numbers items;
};

Triple block_of(const Node& node, const Blocks& blocks) {
  return blocks.block_of({node.place[0], node.place[1], node.place[2]});
}

float strongest_link(const Node& node) {
  float strongest = 0;
  for (const Link& link : node.links()) strongest = std::max(strongest, link.g);
  return strongest;
}

/// For each node, a number that it shares with just the others of its piece. All are less than the number of nodes.
Numbers split_blocks(const Network& fine, const Blocks& blocks, const Team& team) {
  Numbers block_number(fine.size());
  for (Index index = 0; index < fine.size(); ++index) {
    const Node& node = fine.nodes[index];
    block_number[index] = node.degree == 0 ? dropped : static_cast<std::int32_t>(blocks.number(block_of(node, blocks)));
  }
  const Groups groups(block_number, blocks.count());
  Numbers piece_of(fine.size(), dropped);
  team.share(blocks.count(), 1 + cells_per_node * fine.size() / blocks.count(), [&](Index begin, Index end) {
    Splitter splitter;
    for (Index block = begin; block < end; ++block) {
      const auto members = groups.of(block);
      splitter.clear();
      // Until the pieces are known, the array holds each node's place among the members.
      for (std::int32_t member = 0; const std::int32_t index : members) {
        piece_of[index] = member++;
        splitter.add(strongest_link(fine.nodes[index]), fine.nodes[index].ground());
      }
      for (const std::int32_t index : members) {
        for (const Link& link : fine.nodes[index].links()) {
          if (link.to < index && block_number[link.to] == block) splitter.link(piece_of[link.to], piece_of[index], link.g);
        }
      }
      splitter.finish();
      for (const std::int32_t index : members) piece_of[index] = groups.first[block] + splitter.piece(piece_of[index]);
    }
  });
  return piece_of;
}

/// Joins each lone node to the smallest piece among its strongest neighbours. Then numbers the pieces from 0, and
/// returns how many there are.
Index join_lone_nodes(const Network& fine, Numbers& piece_of) {
  Numbers sizes(fine.size());
  for (const std::int32_t piece : piece_of) {
    if (piece != dropped) ++sizes[piece];
  }
  for (Index index = 0; index < fine.size(); ++index) {
    if (piece_of[index] == dropped || sizes[piece_of[index]] != 1) continue;
    const float enough = strongest_link(fine.nodes[index]) / 2;
    std::int32_t best = dropped;
    for (const Link& link : fine.nodes[index].links()) {
      const std::int32_t piece = piece_of[link.to];
      if (link.g >= enough && piece != dropped && (best == dropped || sizes[piece] < sizes[best])) best = piece;
    }
    --sizes[piece_of[index]];
    piece_of[index] = best;
    if (best != dropped) ++sizes[best];
  }
  std::int32_t count = 0;
  for (std::int32_t& size : sizes) size = size > 0 ? count++ : dropped;
  for (std::int32_t& piece : piece_of) piece = piece == dropped ? dropped : sizes[piece];
  return count;
}

}  // namespace

Aggregation aggregate(const Network& fine, const Blocks& blocks, const Team& team) {
  Numbers piece_of = split_blocks(fine, blocks, team);
  const Index count = join_lone_nodes(fine, piece_of);
  Groups groups(piece_of, count);

  const Buffer<std::array<float, 3>> resistance(fine.size());
  std::atomic<Index> outer_links = 0;
  team.share(fine.size(), cells_per_node, [&](Index begin, Index end) {
    Index outer = 0;
    for (Index index = begin; index < end; ++index) {
      std::array<float, 3> inner{};
      for (const Link& link : fine.nodes[index].links()) {
        const bool inside = piece_of[link.to] == piece_of[index];
        inner[link.axis] += inside ? link.g : 0;
        outer += inside ? 0 : 1;
      }
      std::transform(inner.begin(), inner.end(), resistance[index].begin(), resistance_to_centre<float>);
    }
    outer_links += outer;
  });

  static const float cl = getenv("CL") ? atof(getenv("CL")) : 0.5F;
  const auto make_node = [&](Index piece, Node* nodes, LinkWriter& writer) {
    Node& node = nodes[piece];
    const auto members = groups.of(piece);
    const Triple block = block_of(fine.nodes[members[members.size() / 2]], blocks);
    std::copy(block.begin(), block.end(), node.place.begin());
    for (const std::int32_t index : members) {
      const Node& member = fine.nodes[index];
      node.mass += member.mass;
      for (int axis = 0; axis < 3; ++axis) {
        if (member.walls[axis] > 0) node.walls[axis] += in_series(member.walls[axis], resistance[index][axis]);
      }
      for (const Link& link : member.links()) {
        if (piece_of[link.to] == piece || piece_of[link.to] == dropped) continue;
        const float inside = resistance[index][link.axis] + resistance[link.to][link.axis];
        writer.add(piece_of[link.to], link.axis, std::max(cl*link.g, in_series(link.g, inside)));
      }
    }
    writer.finish(node);
  };
  Network network(count, outer_links, count, team, make_node);
  return {std::move(network), std::move(groups.first), std::move(groups.items)};
}

}  // namespace multirung
