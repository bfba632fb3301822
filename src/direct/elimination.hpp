// The shape of a factorisation, and so its cost, before any number is computed.
#pragma once

#include <cstdint>
#include <multirung/matrix.hpp>
#include <span>
#include <vector>

namespace multirung::sparse {

/// Unknowns are eliminated in `order`, and known by their place in it. Of each two entries A_ij and A_ji, the one in
/// the row that comes first is used.
struct Elimination {
  static constexpr std::int32_t none = -1;

  /// Consecutive columns of L that are stored as one dense block.
  struct Front {
    [[nodiscard]] Index size() const { return pivots + border; }

    std::int32_t first;
    std::int32_t pivots;
    /// How many later places it touches.
    std::int32_t border;
    Index border_start;
    /// A front's parent holds the first place of its border.
    std::int32_t child = none;
    std::int32_t sibling = none;
  };

  /// In the cheaper of two orders.
  static Elimination plan(const Matrix& A);
  Elimination(const Matrix& A, std::vector<std::int32_t> chosen);

  /// Its places rise.
  [[nodiscard]] std::span<const std::int32_t> border_of(const Front& front) const {
    return std::span(borders).subspan(front.border_start, front.border);
  }
  /// About the most that the factorisation holds at once.
  [[nodiscard]] double peak_bytes() const;

  std::vector<std::int32_t> order;
  std::vector<std::int32_t> place_of;
  std::vector<Front> fronts;
  std::vector<std::int32_t> borders;
  Index widest_border = 0;
  Index entries = 0;
  double multiplications = 0;
};

}  // namespace multirung::sparse
