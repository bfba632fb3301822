#include "sparse/dissection.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace multirung {
namespace {

/// A separator is a level of a breadth-first search from a far end of its piece (George and Liu).
class Dissector {
 public:
  Dissector(const Network& network, Dissection& result)
      : nodes_(network.nodes.data()), result_(result), seen_in_(network.size()) {}

  /// Orders the nodes in places [begin, end), and returns how many connected pieces they make.
  int order_pieces(Index begin, Index end) {
    start_search();
    std::vector<Index> ends;
    for (Index place = begin; place < end; ++place) {
      if (seen_in_[result_.order[place]] >= search_) continue;
      spread_from(result_.order[place]);
      ends.push_back(begin + std::ssize(found_));
    }
    std::copy(found_.begin(), found_.end(), result_.order.begin() + begin);
    for (const Index piece_end : ends) cut(std::exchange(begin, piece_end), piece_end);
    return static_cast<int>(ends.size());
  }

 private:
  /// The piece's last node is the furthest from its first.
  void cut(Index begin, Index end) {
    constexpr Index smallest = 12;
    const Index size = end - begin;
    if (size <= smallest) return result_.parts.push_back({begin, end, 0});
    start_search();
    spread_from(result_.order[end - 1]);
    // The thinnest level that reaches into the middle fifth.
    Index first = 0;
    Index count = size + 1;
    for (std::size_t level = 0; level + 1 < level_starts_.size(); ++level) {
      const Index from = level_starts_[level];
      const Index to = level_starts_[level + 1];
      if (5 * to <= 2 * size || 5 * from > 3 * size || to - from >= count) continue;
      first = from;
      count = to - from;
    }
    const auto separator = std::rotate(found_.begin() + first, found_.begin() + first + count, found_.end());
    std::for_each(separator, found_.end(), [&](std::int32_t node) { seen_in_[node] = every_search; });
    std::copy(found_.begin(), found_.end(), result_.order.begin() + begin);
    const int children = order_pieces(begin, end - count);
    result_.parts.push_back({end - count, end, children});
  }

  void start_search() {
    ++search_;
    found_.clear();
  }

  void spread_from(std::int32_t root) {
    level_starts_.assign(1, std::ssize(found_));
    found_.push_back(root);
    seen_in_[root] = search_;
    for (Index next = level_starts_[0]; next < std::ssize(found_); ++next) {
      if (next == level_starts_.back()) level_starts_.push_back(std::ssize(found_));
      for (const Link& link : nodes_[found_[next]].links()) {
        if (seen_in_[link.to] >= search_) continue;
        seen_in_[link.to] = search_;
        found_.push_back(link.to);
      }
    }
  }

  /// Marks the nodes of separators, which no later search may cross.
  static constexpr int every_search = std::numeric_limits<int>::max();

  const Node* nodes_;
  Dissection& result_;
  std::vector<int> seen_in_;
  int search_ = 0;
  std::vector<std::int32_t> found_;
  std::vector<Index> level_starts_;
};

}  // namespace

Dissection::Dissection(const Network& network) : order(network.size()) {
  std::iota(order.begin(), order.end(), 0);
  Dissector(network, *this).order_pieces(0, network.size());
}

}  // namespace multirung
