// The even sharing of a grid among ranks.
#include <limits>
#include <multirung/block.hpp>
#include <optional>
#include <stdexcept>

#include "grid/frame.hpp"

namespace multirung {
namespace {

/// For each cell of a block, roughly the extra work that its cuts cause.
double cost_of_cuts(const Triple& whole, const Triple& parts) {
  // The stages of a pass run one by one, out of the cache, within a few cells of a cut; and everywhere if rows are cut.
  constexpr std::array<double, 3> cost_of_layer{4, 4.1, 8};
  double cost = parts[2] > 1 ? 0.5 : 0;
  for (int axis = 0; axis < 3; ++axis) {
    cost += cost_of_layer[axis] * static_cast<double>(2 * (parts[axis] - 1)) / static_cast<double>(whole[axis]);
  }
  return cost;
}

/// How many blocks lie along each axis.
std::optional<Shape> best_parts(const Shape& whole, Index ranks) {
  const Frame frame(whole);
  const Triple& n = frame.extents();
  std::optional<Triple> best;
  for (Index planes = 1; planes <= std::min(ranks, n[0]); ++planes) {
    for (Index rows = 1; ranks % planes == 0 && rows <= std::min(ranks / planes, n[1]); ++rows) {
      const Triple parts{planes, rows, ranks / planes / rows};
      if (planes * rows * parts[2] != ranks || parts[2] > n[2]) continue;
      if (!best || cost_of_cuts(n, parts) < cost_of_cuts(n, *best)) best = parts;
    }
  }
  if (!best) return std::nullopt;
  return frame.to_array_order(*best);
}

/// At a multiple of a power of two, so that coarse grids have no odd cell there, if that unbalances them by little.
Index cut_at(Index length, Index part, Index parts) {
  if (part == parts) return length;
  Index grain = length >= 8 * parts ? 2 : 1;
  while (64 * grain <= length / parts) grain *= 2;
  return (2 * length * part / parts + (grain > 1 ? grain : 0)) / (2 * grain) * grain;
}

}  // namespace

int usable_ranks(const Shape& whole, int ranks) {
  while (ranks > 1 && !best_parts(whole, ranks)) --ranks;
  return ranks;
}

Box split(const Shape& whole, int rank, int ranks) {
  if (rank < 0 || rank >= ranks) {
    throw std::invalid_argument("rank is " + std::to_string(rank) + ", and there are " + std::to_string(ranks));
  }
  const std::optional<Shape> parts = best_parts(whole, ranks);
  if (!parts) {
    throw std::invalid_argument("a grid of shape " + to_string(whole) + " cannot be cut into " + std::to_string(ranks) +
                                " blocks; use " + std::to_string(usable_ranks(whole, ranks)) + " ranks");
  }
  Box box{whole, whole};
  Index rest = rank;
  for (int axis = whole.rank() - 1; axis >= 0; rest /= (*parts)[axis--]) {
    const Index count = (*parts)[axis];
    box.start[axis] = cut_at(whole[axis], rest % count, count);
    box.shape[axis] = cut_at(whole[axis], rest % count + 1, count) - box.start[axis];
  }
  return box;
}

}  // namespace multirung
