// On a small level, ranks would do little but wait for each other. So each eight hand their parts to one of them, and
// so on until one has it all.
#pragma once

#include <optional>
#include <vector>

#include "backend/ranks/partition.hpp"
#include "graph/network.hpp"

namespace multirung {

/// Only a graph can be gathered, so such a grid is made one.
bool is_too_thinly_spread(const Partition& grid);

class Gathering {
 public:
  Gathering() = default;
  explicit Gathering(const Partition& grid) : ranks_(grid.ranks()), by_place_(grid.ranks_by_place()) {}

  /// Given the nodes of all ranks. If it moves the network, it returns the way there.
  std::optional<Halo> gather_if_due(Network& network, Index nodes);

  /// The team, among the ranks that hold the latest level.
  [[nodiscard]] Team holders(const Team& all) const;

 private:
  [[nodiscard]] Index count_holders() const { return (std::ssize(by_place_) + stride_ - 1) / stride_; }

  Ranks ranks_;
  std::vector<int> by_place_;
  /// From one holder to the next.
  Index stride_ = 1;
};

}  // namespace multirung
