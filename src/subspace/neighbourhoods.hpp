// Aggregates for smoothed aggregation: each is a node with its strong neighbours.
#pragma once

#include <cstdint>
#include <multirung/matrix.hpp>
#include <vector>

namespace multirung::sparse {

struct Neighbourhoods {
  static constexpr std::int32_t none = -1;

  /// `strength` has an entry for each tie between two nodes. A tie is strong if it is at least `share` of the strongest
  /// at either end. A node with no ties is in no aggregate.
  Neighbourhoods(const Matrix& strength, double share);

  std::vector<std::int32_t> of_node;
  std::int32_t count = 0;

 private:
  void take_free_neighbourhoods(const Matrix& strength, const std::vector<double>& least_strong);
  void join_neighbourhoods(const Matrix& strength, const std::vector<double>& least_strong);
  void pair_the_rest(const Matrix& strength);
};

}  // namespace multirung::sparse
