// Writes a network on a team's GPU if it has one, and else on its threads.
//
// A maker is plain values, and divides its work into units:
//
//     maker.write(begin, end, nodes, writer)     writes the nodes of a range of units
//     maker.most_links(unit)                     bounds the links of one
//     maker.write_districts(unit, district_of)   says where its nodes lie
//
// A thread of the host's has room for all links, since pages that it leaves untouched cost nothing. One of a GPU's
// takes a single unit, and has room for that.
#pragma once

#include "backend/grouping.hpp"
#include "backend/loops.hpp"
#include "graph/network.hpp"

namespace multirung {

template <class Maker>
MULTIRUNG_LOOP void measure_units(const Maker& maker, Index* rooms, std::int32_t* district_of, Index unit, Index) {
  rooms[unit] = maker.most_links(unit) + 1;
  maker.write_districts(unit, district_of);
}

/// Returns the number of links.
template <class Maker>
MULTIRUNG_LOOP Sums write_units(const Maker& maker, Node* nodes, Link* store, const Index* first_link, Index unit,
                                Index) {
  LinkWriter writer(store + first_link[unit]);
  maker.write(unit, unit + 1, nodes, writer);
  return {static_cast<double>(writer.end() - (store + first_link[unit]))};
}

struct NetworkSizes {
  Index nodes;
  Index units;
  Index most_links;
  Index districts;
};

template <class Maker>
Network make_network_on_gpu(const Maker& maker, const NetworkSizes& sizes, const Team& team) {
  Network network{.nodes = team.allocate_once<Node>(sizes.nodes),
                  .district_of = team.allocate_once<std::int32_t>(sizes.nodes),
                  .districts = sizes.districts};
  const auto first_link = team.allocate_once<Index>(sizes.units + 1);
  over_items<measure_units<Maker>>(team, sizes.units, maker, first_link.data() + 1, network.district_of.data());
  Link* store = network.link_stores.emplace_back(team.allocate_once<Link>(add_up(team, first_link))).data();
  network.links = static_cast<Index>(
      over_items<write_units<Maker>>(team, sizes.units, maker, network.nodes.data(), store, first_link.data())[0]);
  return network;
}

template <class Maker>
Network make_network(const Maker& maker, const NetworkSizes& sizes, const Team& team) {
  if (team.device() != nullptr) return make_network_on_gpu(maker, sizes, team);
  return write_network(sizes.nodes, sizes.most_links, sizes.units, team,
                       [&](auto&&... range) { maker.write(range...); });
}

}  // namespace multirung
