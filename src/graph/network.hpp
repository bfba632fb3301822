// An operator as a network of conductances, in the form that coarsening works on.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "backend/memory.hpp"
#include "backend/team.hpp"

namespace multirung {

/// A node costs about as much to set up as this many cells of a grid.
constexpr Index cells_per_node = 16;

struct Link {
  std::int32_t to;
  float g;
};

/// (A u)_i = sum over links of g (u_i - u_to), plus ground u_i.
struct Node {
  [[nodiscard]] std::span<const Link> links() const { return {first_link, static_cast<std::size_t>(degree)}; }
  [[nodiscard]] float ground() const { return wall + mass; }

  const Link* first_link;
  std::int32_t degree;
  /// The colour to give it if no neighbour has that: red or black, where it comes from a grid.
  std::int32_t colour;
  /// The conductance to fixed values, and c.
  float wall;
  float mass;
};

/// Writes the links of nodes one after another.
class LinkWriter {
 public:
  explicit LinkWriter(Link* room) : first_(room), end_(room) {}

  /// Links to one node are merged, and a link of 0 is left out.
  void add(std::int32_t to, float g) {
    Link* same = std::find_if(first_, end_, [=](const Link& link) { return link.to == to; });
    if (same == end_) return add_if_positive(to, g);
    same->g += g;
  }

  /// Merges nothing. It has no branch, since which links exist is hard to predict.
  void add_if_positive(std::int32_t to, float g) {
    *end_ = {to, g};
    end_ += g > 0 ? 1 : 0;
  }

  /// For a matrix, some of whose links may be negative.
  void add_unless_zero(std::int32_t to, float g) {
    *end_ = {to, g};
    end_ += g != 0 ? 1 : 0;
  }

  /// Gives the node the links added since the last call.
  void finish(Node& node) {
    node.first_link = first_;
    node.degree = static_cast<std::int32_t>(end_ - first_);
    first_ = end_;
  }

  [[nodiscard]] const Link* end() const { return end_; }

 private:
  Link* first_;
  Link* end_;
};

class Network {
 public:
  /// `fill(begin, end, nodes, writer)` writes the nodes of a range of `units` units of work, with at most `most_links`
  /// in all.
  template <class Fill>
  Network(Index size, Index most_links, Index units, const Team& team, const Fill& fill) : nodes(size) {
    const int parts = team.parts_for(size * cells_per_node);
    link_store_.resize(parts);
    links_of_part_.resize(parts);
    Team::run(parts, [&](int part) {
      link_store_[part] = Buffer<Link>(most_links + 1);
      LinkWriter writer(link_store_[part].data());
      fill(units * part / parts, units * (part + 1) / parts, nodes.data(), writer);
      links_of_part_[part] = writer.end() - link_store_[part].data();
    });
  }

  [[nodiscard]] Index size() const { return nodes.size(); }
  [[nodiscard]] Index links() const { return std::reduce(links_of_part_.begin(), links_of_part_.end()); }

  Buffer<Node> nodes;

 private:
  std::vector<Buffer<Link>> link_store_;
  std::vector<Index> links_of_part_;
};

}  // namespace multirung
