#include "multigrid/gathering.hpp"

#include <algorithm>

#include "graph/ghosts.hpp"
#include "graph/roots.hpp"

namespace multirung {
namespace {

/// A sweep of so many nodes takes about as long as its messages.
constexpr Index fewest_nodes = 1000;
/// A cycle comes to a grid only once, and with few messages.
constexpr Index fewest_cells = 64;

/// No aggregate reaches across a cut, so a node whose strong links all do cannot be coarsened.
Index count_stranded(const Network& network) {
  Index count = 0;
  network.halo.for_each_lent([&](Index node) {
    std::array<float, 2> strongest{};
    for (const Link& link : network.nodes[node].links()) {
      float& most = strongest[link.to < network.size() ? 0 : 1];
      most = std::max(most, link.g);
    }
    count += strongest[0] < strong_share * strongest[1] ? 1 : 0;
  });
  return count;
}

}  // namespace

bool is_too_thinly_spread(const Partition& grid) {
  if (!grid.ranks().are_several()) return false;
  // Blocks that are one cell thick cannot be coarsened further by themselves.
  const auto is_thin = [&](int axis) { return grid.cut()[axis] && grid.largest()[axis] == 1; };
  return grid.whole_cells() < fewest_cells * grid.ranks().size() || is_thin(0) || is_thin(1) || is_thin(2);
}

std::optional<Halo> Gathering::gather_if_due(Network& network, Index nodes) {
  const Index before = stride_;
  if (count_holders() > 1 && 16 * ranks_.total(count_stranded(network)) > nodes) stride_ *= 8;
  while (count_holders() > 1 && nodes < fewest_nodes * count_holders()) stride_ *= 8;
  if (stride_ == before) return std::nullopt;
  const Index place = std::ranges::find(by_place_, ranks_.own()) - by_place_.begin();
  Gathered gathered = gather(network, by_place_[place / stride_ * stride_], ranks_);
  network = std::move(gathered.network);
  return std::move(gathered.to_nodes);
}

Team Gathering::holders(const Team& all) const {
  if (stride_ == 1) return all;
  std::vector<int> members;
  for (Index place = 0; place < std::ssize(by_place_); place += stride_) members.push_back(by_place_[place]);
  return all.among(std::move(members));
}

}  // namespace multirung
