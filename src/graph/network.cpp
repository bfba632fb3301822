#include "graph/network.hpp"

#include <numeric>

#include "backend/loops.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP Sums count_negative_diagonals(const Node* nodes, Index begin, Index end) {
  Sums count{};
  for (const Node& node : Slice<const Node>{nodes + begin, nodes + end}) {
    float diagonal = node.ground();
    for (const Link& link : node.links()) diagonal += link.g;
    count[0] += diagonal < 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

bool Network::has_negative_diagonal(const Team& team) const {
  return over_range<count_negative_diagonals>(team, size(), cells_per_node, nodes.data())[0] > 0;
}

void Network::move_to_host(const Team& team) {
  if (team.device() == nullptr) return;
  Network moved{team.copy_to_host(nodes), {}, links};
  const Link* copy = moved.link_stores.emplace_back(team.copy_to_host(link_stores.front())).data();
  for (Node& node : std::span(moved.nodes.data(), size())) {
    if (node.degree > 0) node.first_link = copy + (node.first_link - link_stores.front().data());
  }
  *this = std::move(moved);
}

Network write_network(Index size, Index most_links, Index units, const Team& team,
                      FunctionRef<void(Index, Index, Node*, LinkWriter&)> write) {
  const int parts = team.parts_for(size * cells_per_node);
  Network network{Buffer<Node>(size), std::vector<Buffer<Link>>(parts)};
  std::vector<Index> links(parts);
  Team::run(parts, [&](int part) {
    Link* room = (network.link_stores[part] = Buffer<Link>(most_links + 1)).data();
    LinkWriter writer(room);
    write(units * part / parts, units * (part + 1) / parts, network.nodes.data(), writer);
    links[part] = writer.end() - room;
  });
  network.links = std::reduce(links.begin(), links.end());
  return network;
}

}  // namespace multirung
