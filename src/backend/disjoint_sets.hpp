// Union-find.
#pragma once

#include <algorithm>
#include <multirung/field.hpp>
#include <numeric>
#include <vector>

namespace multirung {

/// A set is named by its smallest member.
class DisjointSets {
 public:
  /// Starts again with each of `size` members alone.
  void reset(Index size) {
    parent_.resize(size);
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  Index find(Index member) {
    for (; parent_[member] != member; member = parent_[member]) parent_[member] = parent_[parent_[member]];
    return member;
  }

  /// Returns the name of the joined set.
  Index join(Index a, Index b) {
    a = find(a);
    b = find(b);
    return parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<Index> parent_;
};

}  // namespace multirung
