// From the blocks that the ranks say they have, to the partition of one grid.
#include <algorithm>
#include <stdexcept>

#include "grid/frame.hpp"

namespace multirung {
namespace {

std::string describe(const std::vector<Box>& boxes, std::size_t rank) {
  return "rank " + std::to_string(rank) + " has a block of shape " + to_string(boxes[rank].shape) + " at " +
         to_string(boxes[rank].start);
}

Shape whole_of(const std::vector<Box>& boxes) {
  constexpr Index longest = Index{1} << 40;
  Shape whole = boxes[0].shape;
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    const auto& [start, shape] = boxes[rank];
    if (start.rank() != whole.rank() || shape.rank() != whole.rank()) {
      throw std::invalid_argument(describe(boxes, rank) + "; each block's shape and start need " +
                                  std::to_string(whole.rank()) + " axes");
    }
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if (start[axis] < 0 || start[axis] > longest)
        throw std::invalid_argument(describe(boxes, rank) + ", off the grid");
      whole[axis] = std::max(whole[axis], start[axis] + shape[axis]);
    }
  }
  return whole;
}

Partition partition_of(const std::vector<Box>& boxes, const Frame& whole, const Ranks& ranks) {
  const std::string rule = "; the blocks must fill the grid, of shape " + to_string(whole.shape()) +
                           ", and be cut at the same places right across it";
  PerAxis<std::vector<Index>> cuts;
  double blocks = 1;
  for (int axis = 0; axis < 3; ++axis) {
    cuts[axis] = {0, whole.extents()[axis]};
    for (const Box& box : boxes) cuts[axis].push_back(whole.from_array_order(box.start, 0)[axis]);
    std::ranges::sort(cuts[axis]);
    cuts[axis].erase(std::unique(cuts[axis].begin(), cuts[axis].end()), cuts[axis].end());
    blocks *= static_cast<double>(cuts[axis].size() - 1);
  }
  std::map<Index, int> owner_of;
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    const Triple start = whole.from_array_order(boxes[rank].start, 0);
    const Triple n = whole.from_array_order(boxes[rank].shape, 1);
    Index number = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto cut = std::ranges::lower_bound(cuts[axis], start[axis]);
      if (cut[1] != start[axis] + n[axis]) {
        throw std::invalid_argument(describe(boxes, rank) + ", and the next cut along axis " +
                                    std::to_string(whole.array_axis(axis)) + " is at " + std::to_string(cut[1]) + rule);
      }
      number = number * (std::ssize(cuts[axis]) - 1) + (cut - cuts[axis].begin());
    }
    if (const auto [twin, is_new] = owner_of.emplace(number, rank); !is_new) {
      throw std::invalid_argument(describe(boxes, rank) + ", as rank " + std::to_string(twin->second) +
                                  " has; give each the start of its own");
    }
  }
  if (blocks > static_cast<double>(boxes.size()))
    throw std::invalid_argument("some cells are in no rank's block" + rule);
  std::vector<int> owners;
  owners.reserve(boxes.size());
  for (const auto& [number, rank] : owner_of) owners.push_back(rank);
  return {ranks, std::move(cuts), std::move(owners)};
}

}  // namespace

Frame::Frame(const Shape& shape, const Block& block) : Frame(shape) {
  const Ranks ranks(block.communicator);
  if (!ranks.are_several() && block.start.rank() == 0) return;
  const std::vector<Box> boxes = ranks.gather(Box{block.start, shape});
  *this = Frame(whole_of(boxes));
  partition_ = partition_of(boxes, *this, ranks);
  shape_ = shape;
}

}  // namespace multirung
