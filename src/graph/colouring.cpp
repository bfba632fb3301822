#include "graph/colouring.hpp"

#include "backend/atomics.hpp"
#include "backend/loops.hpp"

namespace multirung {
namespace {

/// One that no neighbour has.
MULTIRUNG_KERNEL std::int32_t free_colour(const Node& node, const std::int32_t* colour_of) {
  for (std::int32_t first = 1;; first += 64) {
    std::uint64_t taken = 0;
    for (const Link& link : node.links()) {
      const auto bit = static_cast<std::uint32_t>(peek(colour_of[link.to]) - first);
      taken |= std::uint64_t{bit < 64} << (bit % 64);
    }
    if (first == 1 && (taken >> node.colour & 1) == 0) return first + node.colour;
    if (~taken != 0) return first + lowest_bit(~taken);
  }
}

/// One to one.
MULTIRUNG_KERNEL std::uint32_t scrambled(std::uint32_t number) {
  for (int round = 0; round < 2; ++round) number = (number ^ number >> 16) * 0x45D9F3BU;
  return number;
}

/// On a GPU the order is a scrambled one, in which few nodes wait for each other (Jones and Plassmann, 1993). A node
/// whose earlier neighbours have their colours takes its own. Returns it, and whether the node must wait.
MULTIRUNG_LOOP Largest colour_if_ready(const Node* nodes, std::int32_t* colour_of, Index node, Index) {
  if (colour_of[node] != 0) return {};
  for (const Link& link : nodes[node].links()) {
    if (scrambled(link.to) < scrambled(node) && peek(colour_of[link.to]) == 0) return {0, 1};
  }
  const std::int32_t colour = free_colour(nodes[node], colour_of);
  poke(colour_of[node], colour);
  return {static_cast<double>(colour)};
}

/// Each rank has coloured its nodes alone. Of two that are linked across a cut and have one colour, the earlier in a
/// scrambled order takes another, until there are no such.
void settle_with_ghosts(const Network& network, const Ranks& ranks, Colouring& colouring) {
  std::int32_t* colour_of = colouring.colour_of.data();
  const auto order = [](Address node) { return std::pair(scrambled(node.place + scrambled(node.rank())), node); };
  for (bool has_changed = true; ranks.any(std::exchange(has_changed, false));) {
    network.halo.fetch(colour_of, colour_of + network.size());
    network.halo.for_each_lent([&](Index node) {
      const auto must_yield = [&](const Link& link) {
        return link.to >= network.size() && colour_of[link.to] == colour_of[node] &&
               order(Address::of(ranks.own(), node)) < order(network.ghosts[link.to - network.size()]);
      };
      const Slice<const Link> links = network.nodes[node].links();
      if (std::ranges::none_of(links, must_yield)) return;
      colouring.colours =
          larger<Index>(colouring.colours, colour_of[node] = free_colour(network.nodes[node], colour_of));
      has_changed = true;
    });
  }
  colouring.colours = static_cast<Index>(ranks.most(static_cast<double>(colouring.colours)));
}

}  // namespace

Colouring colour_greedily(const Network& network, const Team& team) {
  Colouring result{team.allocate_once<std::int32_t>(network.size_with_ghosts())};
  std::int32_t* colour_of = result.colour_of.data();
  if (team.device() == nullptr) {
    for (Index node = 0; node < network.size(); ++node) {
      result.colours = larger<Index>(result.colours, colour_of[node] = free_colour(network.nodes[node], colour_of));
    }
    settle_with_ghosts(network, team.ranks(), result);
    return result;
  }
  for (bool has_waiting = true; has_waiting;) {
    const Largest round = over_items<colour_if_ready>(team, network.size(), network.nodes.data(), colour_of);
    result.colours = larger(result.colours, static_cast<Index>(round[0]));
    has_waiting = round[1] > 0;
  }
  return result;
}

}  // namespace multirung
