#include "direct/dissection.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

/// A separator is a level of a breadth-first search from a far end of its piece (George and Liu).
class Dissector {
 public:
  Dissector(const Matrix& graph, std::vector<std::int32_t>& order)
      : graph_(graph), order_(order), seen_in_(order.size()) {}

  /// Orders the nodes in places [begin, end).
  void order_pieces(Index begin, Index end) {
    start_search();
    std::vector<Index> ends;
    for (Index place = begin; place < end; ++place) {
      if (seen_in_[order_[place]] >= search_) continue;
      spread_from(order_[place]);
      ends.push_back(begin + std::ssize(found_));
    }
    std::ranges::copy(found_, order_.begin() + begin);
    for (const Index piece_end : ends) cut(std::exchange(begin, piece_end), piece_end);
  }

 private:
  /// The piece's last node is the furthest from its first.
  void cut(Index begin, Index end) {
    constexpr Index smallest = 12;
    const Index size = end - begin;
    if (size <= smallest) return;
    start_search();
    spread_from(order_[end - 1]);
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
    // A dense piece has no good separator.
    if (2 * count > size) return;
    const auto separator = std::rotate(found_.begin() + first, found_.begin() + first + count, found_.end());
    std::for_each(separator, found_.end(), [&](std::int32_t node) { seen_in_[node] = every_search; });
    std::ranges::copy(found_, order_.begin() + begin);
    order_pieces(begin, end - count);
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
      const Matrix::Row row = graph_.row(found_[next]);
      for (const std::int32_t neighbour : std::span(row.columns, row.size)) {
        if (seen_in_[neighbour] >= search_) continue;
        seen_in_[neighbour] = search_;
        found_.push_back(neighbour);
      }
    }
  }

  /// Marks the nodes of separators, which no later search may cross.
  static constexpr int every_search = std::numeric_limits<int>::max();

  const Matrix& graph_;
  std::vector<std::int32_t>& order_;
  std::vector<int> seen_in_;
  int search_ = 0;
  std::vector<std::int32_t> found_;
  std::vector<Index> level_starts_;
};

}  // namespace

std::vector<std::int32_t> dissection_order(const Matrix& A) {
  // An entry that is 0, or nearly so, may be stored without its mirror image.
  const Matrix mirrored = A.transposed();
  const Matrix graph = from_rows(A.rows(), A.rows(), A.entries(), A.threads(), [&](Index i, RowWriter& writer) {
    writer.add(1, A.row(i));
    writer.add(1, mirrored.row(i));
  });
  std::vector<std::int32_t> order(A.rows());
  std::ranges::iota(order, 0);
  Dissector(graph, order).order_pieces(0, A.rows());
  return order;
}

}  // namespace multirung::sparse
