// Cuts a block into the pieces that may each share one coarse unknown.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace multirung {

/// A smoother evens out the error only across strong faces, so the pieces are what strong faces connect. Cells that are
/// firmly grounded have little error left to correct, and may share a piece too.
class Splitter {
 public:
  /// A face is strong for a cell if it is at least this share of the cell's strongest.
  explicit Splitter(float share) : share_(share) { host_.fill(none); }

  /// Adds the cell at a corner, given its strongest face, inside the block or out of it.
  void add(int corner, float strongest, float ground) {
    piece_[corner] = 1U << corner;
    least_strong_[corner] = share_ * strongest;
    least_tie_[corner] = share_ * std::max(strongest, ground);
    if (ground < strongest / 2) return;
    if (grounded_ != none) merge(grounded_, corner);
    grounded_ = corner;
  }

  void link(int a, int b, float g) {
    if (g >= std::max(least_strong_[a], least_strong_[b])) return merge(a, b);
    if (g >= least_tie_[a]) host_[a] = b;
    if (g >= least_tie_[b]) host_[b] = a;
  }

  /// Returns four bits for each corner, which number the pieces in the order of their first corners.
  std::int32_t finish() {
    // A cell that is left alone follows a neighbour that it is tied to.
    for (int corner = 0; corner < corners; ++corner) {
      if (host_[corner] != none && piece_[corner] == 1U << corner) merge(corner, host_[corner]);
    }
    std::int32_t word = 0;
    for (int corner = 0, pieces = 0; corner < corners; ++corner) {
      if (piece_[corner] == 0) continue;
      const int first = std::countr_zero(piece_[corner]);
      word |= (first == corner ? pieces++ : word >> (4 * first) & 7) << (4 * corner);
    }
    return word;
  }

 private:
  static constexpr int corners = 8;
  static constexpr int none = -1;

  void merge(int a, int b) {
    const unsigned both = piece_[a] | piece_[b];
    for (unsigned& piece : piece_) piece = (piece & both) != 0 ? both : piece;
  }

  float share_;
  std::array<unsigned, corners> piece_{};  ///< For each corner, a bit for each that is in its piece.
  std::array<float, corners> least_strong_{};
  /// A cell that is held by its ground must not join a host, or it would pin the host down.
  std::array<float, corners> least_tie_{};
  std::array<int, corners> host_{};
  int grounded_ = none;
};

}  // namespace multirung
