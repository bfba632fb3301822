// An operator as a network of conductances, in the form that coarsening works on.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/memory.hpp"
#include "backend/threads.hpp"

namespace multirung {

struct Link {
  static constexpr Index most_nodes = Index{1} << 30;

  std::uint32_t to : 30;
  std::uint32_t axis : 2;
  float g;
};

/// (A u)_i = sum over links of g (u_i - u_to), plus ground u_i.
struct Node {
  [[nodiscard]] std::span<const Link> links() const { return {first_link, static_cast<std::size_t>(degree)}; }
  [[nodiscard]] float ground() const { return mass + walls[0] + walls[1] + walls[2]; }

  const Link* first_link;
  std::int32_t degree;
  /// The cell of a coarse grid that the node lies in. Nodes may share one.
  std::array<std::int32_t, 3> place;
  /// The conductance to fixed values along each axis, and c.
  std::array<float, 3> walls;
  float mass;
};

/// Writes the links of nodes one after another.
class LinkWriter {
 public:
  explicit LinkWriter(Link* room) : first_(room), end_(room) {}

  /// Links to one node are merged. They keep the axis of the stronger.
  void add(Index to, int axis, float g) {
    Link* same = std::find_if(first_, end_, [=](const Link& link) { return link.to == to; });
    if (same == end_) return add_new(to, axis, g);
    if (g > same->g) same->axis = axis;
    same->g += g;
  }

  void add_new(Index to, int axis, float g) {
    *end_++ = {static_cast<std::uint32_t>(to), static_cast<std::uint32_t>(axis), g};
  }

  /// Gives the node the links added since the last call.
  void finish(Node& node) {
    node.first_link = first_;
    node.degree = static_cast<std::int32_t>(end_ - first_);
    first_ = end_;
  }

 private:
  Link* first_;
  Link* end_;
};

struct Network {
  /// `fill(unit, nodes, writer)` writes the nodes of each of `units` units of work, with at most `most_links` in all.
  template <class Fill>
  Network(Index size, Index most_links, Index units, const Team& team, const Fill& fill) : nodes(size) {
    constexpr Index cells_per_node = 16;
    const int parts = team.parts_for(size * cells_per_node);
    link_store.resize(parts);
    Team::run(parts, [&](int part) {
      link_store[part] = Buffer<Link>(most_links);
      LinkWriter writer(link_store[part].data());
      for (Index unit = units * part / parts; unit < units * (part + 1) / parts; ++unit) fill(unit, nodes.data(), writer);
    });
  }

  [[nodiscard]] Index size() const { return nodes.size(); }

  Buffer<Node> nodes;
  std::vector<Buffer<Link>> link_store;
};

}  // namespace multirung
