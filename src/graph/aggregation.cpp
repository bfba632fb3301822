#include "graph/aggregation.hpp"

#include <utility>
#include <vector>

#include "graph/districts.hpp"
#include "graph/make_network.hpp"
#include "graph/roots.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP void mark_roots(const std::int32_t* root_of, std::int32_t* marks, Index begin, Index end) {
  for (Index node = begin; node < end; ++node) marks[node] = root_of[node] == node ? 1 : 0;
}

MULTIRUNG_LOOP void number_roots(const std::int32_t* roots_before, std::int32_t* root_of, Index begin, Index end) {
  for (Index node = begin; node < end; ++node) {
    if (root_of[node] != dropped) root_of[node] = roots_before[root_of[node]];
  }
}

/// Puts the number of each node's aggregate in place of its root, and returns how many there are.
Index number_aggregates(const Buffer<std::int32_t>& root_of, Index nodes, const Team& team) {
  const auto roots_before = team.allocate_once<std::int32_t>(nodes + 1);
  over_range<mark_roots>(team, nodes, 1, root_of.data(), roots_before.data() + 1);
  const Index count = add_up(team, roots_before);
  over_range<number_roots>(team, nodes, 1, roots_before.data(), root_of.data());
  return count;
}

/// Gives each ghost the number of its aggregate, as a ghost after `count` nodes. Returns those.
std::vector<Address> number_far_aggregates(const Network& fine, std::int32_t* coarse_of, Index count) {
  const std::span of_ghost(coarse_of + fine.size(), fine.ghosts.size());
  fine.halo.fetch(coarse_of, of_ghost.data());
  std::vector<Address> far(of_ghost.size());
  for (std::size_t ghost = 0; ghost < far.size(); ++ghost) {
    if (of_ghost[ghost] != dropped) far[ghost] = Address::of(fine.ghosts[ghost].rank(), of_ghost[ghost]);
  }
  std::vector<Address> ghosts = distinct(far);
  for (std::size_t ghost = 0; ghost < far.size(); ++ghost) {
    if (far[ghost].exists()) of_ghost[ghost] = static_cast<std::int32_t>(count) + place_among(ghosts, far[ghost]);
  }
  return ghosts;
}

/// Adds up links by the node that they lead to, in a table of all nodes. There is no branch in the gathering.
class TabledSums {
 public:
  explicit TabledSums(Index nodes) : table_(nodes + 1), sum_to_(table_.data() - dropped) {}

  void add(const Node& node, const std::int32_t* coarse_of) {
    if (reached_.size() < size_ + node.degree) reached_.resize(size_ + node.degree);
    for (const Link& link : node.links()) {
      const std::int32_t other = reached_[size_] = coarse_of[link.to];
      size_ += sum_to_[other] == 0 ? 1 : 0;
      sum_to_[other] += link.g;
    }
  }

  template <class Visit>
  void drain(const Visit& visit) {
    for (const std::int32_t other : std::span(reached_).first(std::exchange(size_, 0))) {
      visit(other, std::exchange(sum_to_[other], 0));
    }
  }

 private:
  Buffer<float> table_;
  float* sum_to_;
  std::vector<std::int32_t> reached_;
  std::size_t size_ = 0;
};

/// A GPU's thread has no room for such a table, and searches the few links that it has written.
struct WrittenSums {
  MULTIRUNG_KERNEL void add(const Node& node, const std::int32_t* coarse_of) const {
    for (const Link& link : node.links()) writer.add(coarse_of[link.to], link.g);
  }

  template <class Visit>
  MULTIRUNG_KERNEL void drain(const Visit& visit) const {
    for (const Link link : writer.take_back()) visit(link.to, link.g);
  }

  LinkWriter& writer;
};

/// A maker, whose units are the coarse nodes.
struct Contraction {
  [[nodiscard]] MULTIRUNG_KERNEL Index most_links(Index coarse) const {
    Index links = 0;
    for (const std::int32_t member : members[coarse]) links += fine[member].degree;
    return links;
  }

  MULTIRUNG_KERNEL void write_districts(Index coarse, std::int32_t* district_of) const {
    district_of[coarse] = fine_district_of[*members[coarse].begin()] >> merged;
  }

  MULTIRUNG_KERNEL void write(Index begin, Index end, Node* nodes, LinkWriter& writer) const {
    write(begin, end, nodes, writer, WrittenSums{writer});
  }

#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
  template <class LinkSums>
  MULTIRUNG_KERNEL void write(Index begin, Index end, Node* nodes, LinkWriter& writer, LinkSums&& sums) const {
    for (Index coarse = begin; coarse < end; ++coarse) {
      float mass = 0;
      float wall = 0;
      for (Index i = members.first[coarse], last = members.first[coarse + 1]; i < last; ++i) {
        look_ahead(i, members.first[end] - 1);
        const Node& member = fine[members.items[i]];
        mass += member.mass;
        wall += member.wall;
        sums.add(member, coarse_of);
      }
      sums.drain([&](std::int32_t other, float g) {
        wall += where(other == dropped, g);
        writer.add_if_positive(other, where((other != dropped) & (other != coarse), coupling * g));
      });
      nodes[coarse].mass = mass;
      nodes[coarse].wall = coupling * wall;
      writer.finish(nodes[coarse]);
    }
  }

  MULTIRUNG_KERNEL void look_ahead([[maybe_unused]] Index member, [[maybe_unused]] Index last) const {
#ifndef __CUDA_ARCH__
    __builtin_prefetch(&fine[members.items[smaller(member + 16, last)]]);
    __builtin_prefetch(fine[members.items[smaller(member + 8, last)]].first_link);
#endif
  }

  const Node* fine;
  const std::int32_t* fine_district_of;
  const std::int32_t* coarse_of;
  Groups::View members;
  int merged = 0;
};

}  // namespace

Aggregation aggregate(const Network& fine, const Team& team) {
  const Buffer<std::int32_t> coarse_of = find_roots(fine, team);
  const Index count = number_aggregates(coarse_of, fine.size(), team);
  Groups members = group_by(team, coarse_of, count);
  Contraction contraction{fine.nodes.data(), fine.district_of.data(), coarse_of.data(), members.view()};
  if (team.device() != nullptr) {
    contraction.merged = doublings(static_cast<double>(fine.size() + 1) / static_cast<double>(count + 1));
    const NetworkSizes sizes{count, count, fine.links, ((fine.districts - 1) >> contraction.merged) + 1};
    return {make_network_on_gpu(contraction, sizes, team), std::move(members)};
  }
  std::vector<Address> ghosts = number_far_aggregates(fine, coarse_of.data(), count);
  const auto write = [&](auto&&... range) { contraction.write(range..., TabledSums(count + std::ssize(ghosts))); };
  Network network = write_network(count, fine.links, count, team, write);
  network.connect(std::move(ghosts), team.ranks());
  return {std::move(network), std::move(members)};
}

}  // namespace multirung
