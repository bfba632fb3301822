// Cuts a block into the pieces that may each share one coarse unknown.
#pragma once

#include <cstdint>

#include "grid/stencil.hpp"
#include "multigrid/pieces.hpp"

namespace multirung {

/// A smoother evens out the error only across strong faces, so the pieces are what strong faces connect. Cells that are
/// firmly grounded have little error left to correct, and may share a piece too.
class Splitter {
 public:
  /// A face is strong for a cell if it is at least this share of the cell's strongest.
  MULTIRUNG_ANYWHERE explicit Splitter(float share) : share_(share) {
    for (int& host : host_) host = none;
  }

  /// Adds the cell at a corner, given its strongest face, inside the block or out of it.
  MULTIRUNG_ANYWHERE void add(int corner, float strongest, float ground) {
    piece_[corner] = 1U << corner;
    least_strong_[corner] = share_ * strongest;
    least_tie_[corner] = share_ * larger(strongest, ground);
    if (ground < strongest / 2) return;
    if (grounded_ != none) merge(grounded_, corner);
    grounded_ = corner;
  }

  MULTIRUNG_ANYWHERE void link(int a, int b, float g) {
    if (g >= larger(least_strong_[a], least_strong_[b])) return merge(a, b);
    if (g >= least_tie_[a]) host_[a] = b;
    if (g >= least_tie_[b]) host_[b] = a;
  }

  /// Returns four bits for each corner, which number the pieces in the order of their first corners.
  MULTIRUNG_ANYWHERE std::int32_t finish() {
    // A cell that is left alone follows a neighbour that it is tied to.
    for (int corner = 0; corner < corners; ++corner) {
      if (host_[corner] != none && piece_[corner] == 1U << corner) merge(corner, host_[corner]);
    }
    std::uint32_t word = 0;
    for (unsigned corner = 0, pieces = 0, numbered = 0; corner < corners; ++corner) {
      if ((piece_[corner] & ~numbered) == 0) continue;
      numbered |= piece_[corner];
      // Bit i moves to bit 4 i.
      std::uint32_t members = (piece_[corner] | piece_[corner] << 12) & 0x000F000F;
      members = (members | members << 6) & 0x03030303;
      word |= pieces++ * ((members | members << 3) & 0x11111111);
    }
    return static_cast<std::int32_t>(word);
  }

 private:
  static constexpr int corners = 8;
  static constexpr int none = -1;

  MULTIRUNG_ANYWHERE void merge(int a, int b) {
    const unsigned both = piece_[a] | piece_[b];
    for (unsigned& piece : piece_) piece = (piece & both) != 0 ? both : piece;
  }

  float share_;
  SmallArray<unsigned, corners> piece_{};  ///< For each corner, a bit for each that is in its piece.
  SmallArray<float, corners> least_strong_{};
  /// A cell that is held by its ground must not join a host, or it would pin the host down.
  SmallArray<float, corners> least_tie_{};
  SmallArray<int, corners> host_{};
  int grounded_ = none;
};

inline namespace MULTIRUNG_ISA {

/// Returns the block's word of pieces.
template <class Stencil>
MULTIRUNG_APART std::int32_t split(const Stencil& A, const Corners& corners, float share) {
  Splitter splitter(share);
  corners.for_each(0, [&](int corner) {
    const Site site = corners.site(corner);
    if (!A.template active<float>(site.at)) return;
    PerAxis<float> before{};
    float strongest = 0;
    float ground = A.template mass<float>(site);
    for_each_axis<Stencil::flat>([&](int axis) {
      before[axis] = A.template face<float>(site.at, axis);
      const float across = larger(before[axis], A.template face<float>(A.layout.after(site, axis), axis));
      // Across a thin block the faces are strong for its thinness alone.
      strongest = larger(strongest, corners.is_thin(axis) ? across / 8 : across);
      ground += A.template wall<float>(site, axis);
    });
    splitter.add(corner, strongest, ground);
    for (int axis = 0; axis < 3; ++axis) {
      if ((corner & bit_of(axis)) != 0 && before[axis] > 0) splitter.link(corner - bit_of(axis), corner, before[axis]);
    }
  });
  return splitter.finish();
}

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
