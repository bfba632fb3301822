// Cuts a block into the pieces that may each share one coarse unknown.
#pragma once

#include <algorithm>
#include <vector>

#include "sparse/aggregation.hpp"

namespace multirung {

/// A smoother evens out the error only across strong faces, so the pieces are what strong faces connect. Members that
/// are firmly grounded have little error left to correct, and may share a piece too.
class Splitter {
 public:
  void clear() {
    members_.clear();
    grounded_ = -1;
  }

  /// Adds the next member, given its strongest face, inside the block or out of it.
  void add(float strongest, float ground) {
    const int member = static_cast<int>(members_.size());
    members_.push_back({member, strongest});
    if (ground < strongest / 2) return;
    if (grounded_ >= 0) merge(grounded_, member);
    grounded_ = member;
  }

  void link(int a, int b, float g) {
    if (g >= strong_share * std::max(members_[a].strongest, members_[b].strongest)) return merge(a, b);
    if (g >= members_[a].strongest / 2) members_[a].host = b;
    if (g >= members_[b].strongest / 2) members_[b].host = a;
  }

  /// Numbers the pieces in the order of their first members, and returns how many there are.
  int finish() {
    // A member that is left alone follows the neighbour it is tied to.
    for (int member = 0; member < std::ssize(members_); ++member) {
      if (members_[member].alone && members_[member].host >= 0) merge(member, members_[member].host);
    }
    int pieces = 0;
    for (int member = 0; Member & entry : members_) {
      entry.piece = entry.parent == member++ ? pieces++ : members_[entry.parent].piece;
    }
    return pieces;
  }

  [[nodiscard]] int piece(int member) const { return members_[member].piece; }

 private:
  struct Member {
    int parent;  ///< Itself, or an earlier member of its piece.
    float strongest;
    int host = -1;
    int piece = 0;
    bool alone = true;
  };

  [[nodiscard]] int root(int member) const {
    while (members_[member].parent != member) member = members_[member].parent;
    return member;
  }

  void merge(int a, int b) {
    members_[a].alone = members_[b].alone = false;
    a = root(a);
    b = root(b);
    members_[std::max(a, b)].parent = std::min(a, b);
  }

  std::vector<Member> members_;
  int grounded_ = -1;
};

}  // namespace multirung
