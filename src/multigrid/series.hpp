// How a coarse level's conductances follow from the fine ones.
//
// Galerkin's coarse operator adds up the faces between two blocks, as if a block had no resistance inside. That is
// twice too stiff in a uniform medium, and multigrid with it slows down level by level. So each face is put in series
// with half of the face inside each block, on the same line. This gives the rediscretised operator where the medium is
// uniform, Galerkin's across a barrier, and the true distance to a wall on every level.
#pragma once

#include "backend/lanes.hpp"

namespace multirung::inline MULTIRUNG_ISA {

/// The resistance from a cell's centre to its block's, given the face between it and its partner, if it has one.
template <class V>
MULTIRUNG_KERNEL V resistance_to_centre(V inner_face) {
  return where(inner_face > 0, 0.5F / inner_face);
}

/// The result is at least half of g, so that a coarse correction is never more than twice Galerkin's.
template <class V>
MULTIRUNG_KERNEL V in_series(V g, V resistance) {
  return g / smaller(1 + g * resistance, broadcast<V>(2.0F));
}

}  // namespace multirung::inline MULTIRUNG_ISA
