#include "graph/ghosts.hpp"

#include <limits>
#include <multirung/report.hpp>
#include <span>

namespace multirung {
namespace {

struct FarLink {
  Address to;
  float g;
};

/// Where each rank's first node goes.
std::vector<Address> destinations(Index nodes, int leader, const Ranks& ranks) {
  std::vector<Index> taken(ranks.size());
  std::vector<Address> firsts;
  for (const auto& [to, count] : ranks.gather(std::array<Index, 2>{leader, nodes})) {
    firsts.push_back(Address::of(static_cast<int>(to), taken[to]));
    taken[to] += count;
    if (taken[to] < std::numeric_limits<std::int32_t>::max() / 2) continue;
    throw TooLargeError("a coarse level passes the limit of 2^30 nodes on one rank; use thicker blocks");
  }
  return firsts;
}

/// Each rank's nodes come with their links, in the same order.
Network assemble_parts(const Parcels<Node>& nodes, const Parcels<FarLink>& links, const Ranks& ranks) {
  Index size = 0;
  Index link_count = 0;
  std::vector<Address> far;
  for (const auto& [rank, part] : nodes) size += std::ssize(part);
  for (const auto& [rank, part] : links) {
    link_count += std::ssize(part);
    for (const FarLink& link : part) {
      if (link.to.rank() != ranks.own()) far.push_back(link.to);
    }
  }
  far = distinct(std::move(far));
  Network network = write_network(size, link_count, 1, Team(1), [&](Index, Index, Node* next, LinkWriter& writer) {
    for (const auto& [rank, part] : nodes) {
      const auto sent = links.contains(rank) ? std::span(links.at(rank)) : std::span<const FarLink>();
      std::size_t taken = 0;
      for (const Node& node : part) {
        for (int i = 0; i < node.degree; ++i) {
          const FarLink& link = sent[taken++];
          const bool is_own = link.to.rank() == ranks.own();
          writer.add_unless_zero(is_own ? link.to.place : static_cast<int>(size) + place_among(far, link.to), link.g);
        }
        writer.finish(*next++ = node);
      }
    }
  });
  network.connect(std::move(far), ranks);
  return network;
}

}  // namespace

std::vector<Address> number_ghosts(const Beyond<FarNode>& beyond, Index nodes) {
  std::vector<Address> ghosts;
  for (const FarNode& far : beyond.values.values()) ghosts.push_back(far.address);
  ghosts = distinct(std::move(ghosts));
  for (FarNode& far : std::span(beyond.values.data(), beyond.values.size())) {
    if (far.address.exists()) far.ghost = static_cast<std::int32_t>(nodes) + place_among(ghosts, far.address);
  }
  return ghosts;
}

Gathered gather(const Network& network, int leader, const Ranks& ranks) {
  const std::vector<Address> firsts = destinations(network.size(), leader, ranks);
  const auto moved = [&](Index node) {
    const Address old = node < network.size() ? Address::of(ranks.own(), node) : network.ghosts[node - network.size()];
    return Address::of(firsts[old.rank()].rank(), firsts[old.rank()].place + old.place);
  };
  std::vector<Address> own;
  std::vector<FarLink> links;
  for (Index node = 0; node < network.size(); ++node) {
    own.push_back(moved(node));
    for (const Link& link : network.nodes[node].links()) links.push_back({moved(link.to), link.g});
  }
  const std::span<const Node> given = network.nodes.values();
  const Parcels<Node> nodes = ranks.deliver(Parcels<Node>{{leader, {given.begin(), given.end()}}});
  return {assemble_parts(nodes, ranks.deliver(Parcels<FarLink>{{leader, std::move(links)}}), ranks), Halo(ranks, own)};
}

}  // namespace multirung
