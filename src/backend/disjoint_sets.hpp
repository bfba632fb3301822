// Union-find.
#pragma once

#include <algorithm>
#include <multirung/field.hpp>
#include <numeric>

#include "backend/memory.hpp"

namespace multirung {

/// A set is named by its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(Index size) : parent_(size) { std::iota(parent_.data(), parent_.data() + size, 0); }

  Index find(Index member) {
    for (; parent_[member] != member; member = parent_[member]) parent_[member] = parent_[parent_[member]];
    return member;
  }

  void join(Index a, Index b) {
    a = find(a);
    b = find(b);
    parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  Buffer<Index> parent_;
};

}  // namespace multirung
