// Cuts a block into the pieces that may each share one coarse unknown.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace multirung {

/// A face is strong if it is at least this share of the strongest face beside it.
constexpr float strong_share = 0.1F;

/// A smoother evens out the error only across strong faces. So two pieces are merged if the face between them is strong
/// for at least one of them, and stay apart if a wall or a face that is weak for both separates them. Members that are
/// strongly grounded have little error left to correct, and are merged too.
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
    if (ground < strong_share * strongest) return;
    if (grounded_ >= 0) merge(root(grounded_), member);
    grounded_ = member;
  }

  void link(int a, int b, float g) {
    a = root(a);
    b = root(b);
    if (a != b && g >= strong_share * std::min(members_[a].strongest, members_[b].strongest)) merge(a, b);
  }

  /// Numbers the pieces in the order of their first members, and returns how many there are.
  int finish() {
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
    int piece = 0;
  };

  [[nodiscard]] int root(int member) const {
    while (members_[member].parent != member) member = members_[member].parent;
    return member;
  }

  void merge(int a, int b) {
    const auto [first, second] = std::minmax(a, b);
    members_[second].parent = first;
    members_[first].strongest = std::max(members_[first].strongest, members_[second].strongest);
  }

  std::vector<Member> members_;
  int grounded_ = -1;
};

}  // namespace multirung
