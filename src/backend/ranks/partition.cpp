#include "backend/ranks/partition.hpp"

#include <algorithm>
#include <numeric>

namespace multirung {
namespace {

Triple place_of_block(Index number, const Triple& blocks) {
  return {number / blocks[2] / blocks[1], number / blocks[2] % blocks[1], number % blocks[2]};
}

/// Along a Z-order curve.
bool comes_earlier(const Triple& a, const Triple& b) {
  int deciding = 0;
  for (int axis = 1; axis < 3; ++axis) {
    const auto width = [&](int along) { return std::bit_width(static_cast<std::size_t>(a[along] ^ b[along])); };
    if (width(axis) > width(deciding)) deciding = axis;
  }
  return a[deciding] < b[deciding];
}

}  // namespace

Partition::Partition(Ranks ranks, PerAxis<std::vector<Index>> cuts, std::vector<int> owners)
    : ranks_(std::move(ranks)), cuts_(std::move(cuts)) {
  place_ = place_of_block(std::ranges::find(owners, ranks_.own()) - owners.begin(), blocks());
  owners_ = std::make_shared<const std::vector<int>>(std::move(owners));
  measure();
}

void Partition::measure() {
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<Index>& cuts = cuts_[axis];
    start_[axis] = cuts[place_[axis]];
    n_[axis] = cuts[place_[axis] + 1] - start_[axis];
    whole_[axis] = cuts.back();
    largest_[axis] = 0;
    for (std::size_t i = 1; i < cuts.size(); ++i) largest_[axis] = std::max(largest_[axis], cuts[i] - cuts[i - 1]);
  }
}

Partition Partition::wrapped(const AxisFlags& axes) const {
  Partition result = *this;
  for (int axis = 0; axis < 3; ++axis) result.wraps_[axis] = axes[axis] && whole_[axis] > 1;
  return result;
}

Partition Partition::coarsened(const PerAxis<int>& shift) const {
  const auto halved = [&](Index length, int axis) { return (length + shift[axis]) >> shift[axis]; };
  if (!owners_) return Partition({halved(n_[0], 0), halved(n_[1], 1), halved(n_[2], 2)}).wrapped(wraps_);
  Partition coarse = *this;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 1; i < cuts_[axis].size(); ++i) {
      coarse.cuts_[axis][i] = coarse.cuts_[axis][i - 1] + halved(cuts_[axis][i] - cuts_[axis][i - 1], axis);
    }
  }
  coarse.measure();
  return coarse.wrapped(wraps_);
}

AxisFlags Partition::periodic() const {
  const AxisFlags is_cut = cut();
  return {wraps_[0] && !is_cut[0], wraps_[1] && !is_cut[1], wraps_[2] && !is_cut[2]};
}

bool Partition::is_outer(Face face) const {
  return face.end == 0 ? start_[face.axis] == 0 : start_[face.axis] + n_[face.axis] == whole_[face.axis];
}

bool Partition::follows_odd_block(int axis) const {
  if (!has_neighbour({axis, 0})) return false;
  const Index before = neighbour_of(place_, axis, -1, blocks())[axis];
  return (cuts_[axis][before + 1] - cuts_[axis][before]) % 2 == 1;
}

Triple Partition::blocks() const {
  return {std::ssize(cuts_[0]) - 1, std::ssize(cuts_[1]) - 1, std::ssize(cuts_[2]) - 1};
}

int Partition::neighbour(Face face) const {
  const Triple count = blocks();
  return (
      *owners_)[offset(neighbour_of(place_, face.axis, 2 * face.end - 1, count), {count[1] * count[2], count[2], 1})];
}

std::vector<int> Partition::ranks_by_place() const {
  if (!owners_) return {0};
  std::vector<int> order(owners_->size());
  std::ranges::iota(order, 0);
  std::ranges::sort(
      order, [&](int a, int b) { return comes_earlier(place_of_block(a, blocks()), place_of_block(b, blocks())); });
  for (int& number : order) number = (*owners_)[number];
  return order;
}

void Partition::swap_bytes(FunctionRef<Index(int)> bytes, FunctionRef<void(Face, std::byte*)> pack,
                           FunctionRef<void(Face, const std::byte*)> unpack) const {
  std::array<Face, 6> faces{};
  std::size_t count = 0;
  Index all_bytes = 0;
  for (int side = 0; side < 6; ++side) {
    const Face face{side / 2, side % 2};
    if (!has_neighbour(face)) continue;
    faces[count++] = face;
    all_bytes += bytes(side / 2);
  }
  // One rank may lie on both sides. What it sends through its low face comes in through the high one, so the messages
  // are received in the opposite order.
  std::array<Message, 6> sends{};
  std::array<Message, 6> receives{};
  std::byte* room = ranks_.room(2 * all_bytes);
  for (std::size_t i = 0; i < count; room += sends[i++].bytes.size()) {
    sends[i] = {neighbour(faces[i]), {room, room + bytes(faces[i].axis)}};
    receives[count - 1 - i] = {sends[i].rank, {room + all_bytes, sends[i].bytes.size()}};
    pack(faces[i], room);
  }
  ranks_.exchange(std::span(sends).first(count), std::span(receives).first(count));
  for (std::size_t i = 0; i < count; ++i) unpack(faces[i], receives[count - 1 - i].bytes.data());
}

}  // namespace multirung
