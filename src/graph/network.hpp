// An operator as a network of conductances, in the form that coarsening works on.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/ranks/halo.hpp"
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
  [[nodiscard]] MULTIRUNG_KERNEL Slice<const Link> links() const { return {first_link, first_link + degree}; }
  [[nodiscard]] MULTIRUNG_KERNEL float ground() const { return wall + mass; }

  const Link* first_link = nullptr;
  std::int32_t degree = 0;
  /// The colour to give it if no neighbour has that: red or black, where it comes from a grid.
  std::int32_t colour = 0;
  /// The conductance to fixed values, and c.
  float wall = 0;
  float mass = 0;
};

/// Writes the links of nodes one after another. Its room must have one to spare.
class LinkWriter {
 public:
  MULTIRUNG_KERNEL explicit LinkWriter(Link* room) : first_(room), end_(room) {}

  /// Links to one node are merged, and a link of 0 is left out.
  MULTIRUNG_KERNEL void add(std::int32_t to, float g) {
    Link* same = first_;
    while (same != end_ && same->to != to) ++same;
    if (same == end_) return add_if_positive(to, g);
    same->g += g;
  }

  /// Merges nothing. It has no branch, since which links exist is hard to predict.
  MULTIRUNG_KERNEL void add_if(Link link, bool exists) {
    *end_ = link;
    end_ += exists ? 1 : 0;
  }

  MULTIRUNG_KERNEL void add_if_positive(std::int32_t to, float g) { add_if({to, g}, g > 0); }

  /// For a matrix, some of whose links may be negative.
  void add_unless_zero(std::int32_t to, float g) { add_if({to, g}, g != 0); }

  /// Takes back the links that no node has been given. They last until they are written over.
  MULTIRUNG_KERNEL Slice<const Link> take_back() {
    const Slice<const Link> links{first_, end_};
    end_ = first_;
    return links;
  }

  /// Gives the node the links added since the last call.
  MULTIRUNG_KERNEL void finish(Node& node) {
    node.first_link = first_;
    node.degree = static_cast<std::int32_t>(end_ - first_);
    first_ = end_;
  }

  [[nodiscard]] MULTIRUNG_KERNEL const Link* end() const { return end_; }

 private:
  Link* first_;
  Link* end_;
};

/// Its arrays are those of the team that made it.
struct Network {
  [[nodiscard]] Index size() const { return nodes.size(); }

  [[nodiscard]] Index size_with_ghosts() const { return size() + std::ssize(ghosts); }

  /// Gives it its ghosts. All ranks must call it.
  void connect(std::vector<Address> far_nodes, const Ranks& ranks) {
    halo = Halo(ranks, ghosts = std::move(far_nodes));
  }

  [[nodiscard]] bool has_negative_diagonal(const Team& team) const;

  /// Leaves out the districts.
  void move_to_host(const Team& team);

  Buffer<Node> nodes;
  std::vector<Buffer<Link>> link_stores{};
  Index links = 0;
  /// On a GPU only, as districts.hpp tells.
  Buffer<std::int32_t> district_of{};
  Index districts = 0;
  /// As ghosts.hpp tells. They are the halo's copies.
  std::vector<Address> ghosts{};
  Halo halo{};
};

/// On the host. `write(begin, end, nodes, writer)` writes the nodes of a range of `units` units of work, with at most
/// `most_links` in all.
Network write_network(Index size, Index most_links, Index units, const Team& team,
                      FunctionRef<void(Index, Index, Node*, LinkWriter&)> write);

}  // namespace multirung
