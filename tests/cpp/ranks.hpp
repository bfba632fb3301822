// Ranks that are threads, and random ways to share a grid among them.
#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "backend/ranks/courier.hpp"
#include "generator.hpp"

namespace multirung::test {

/// It fails the test if ranks disagree on a message's size, or leave one unread.
class PostOffice {
 public:
  explicit PostOffice(int ranks) : boxes_(ranks), arrivals_(ranks) {}
  PostOffice(const PostOffice&) = delete;
  PostOffice& operator=(const PostOffice&) = delete;
  ~PostOffice() {
    for (const auto& from : boxes_) {
      for (const auto& [rank, letters] : from) EXPECT_TRUE(letters.empty());
    }
  }

  void send(int from, const Message& message) {
    const std::scoped_lock lock(mutex_);
    boxes_[message.rank][from].emplace_back(message.bytes.begin(), message.bytes.end());
    arrivals_[message.rank].notify_one();
  }

  void receive(int to, const Message& message) {
    std::unique_lock lock(mutex_);
    auto& letters = boxes_[to][message.rank];
    arrivals_[to].wait(lock, [&] { return !letters.empty(); });
    ASSERT_EQ(letters.front().size(), message.bytes.size());
    std::ranges::copy(letters.front(), message.bytes.begin());
    letters.pop_front();
  }

 private:
  std::mutex mutex_;
  std::vector<std::map<int, std::deque<std::vector<std::byte>>>> boxes_;
  std::vector<std::condition_variable> arrivals_;
};

class ThreadCourier final : public Courier {
 public:
  ThreadCourier(int own, int all, PostOffice& office) : Courier(own, all, all), office_(office) {}

  void exchange(std::span<const Message> sends, std::span<const Message> receives) override {
    for (const Message& message : sends) office_.send(rank, message);
    for (const Message& message : receives) office_.receive(rank, message);
  }

  void all_to_all(std::span<const std::byte> from, std::span<std::byte> to) override {
    std::vector<std::byte> copy(from.begin(), from.end());
    const std::size_t part = from.size() / size;
    for (int other = 0; other < size; ++other) office_.send(rank, {other, std::span(copy).subspan(other * part, part)});
    for (int other = 0; other < size; ++other) office_.receive(rank, {other, to.subspan(other * part, part)});
  }

 private:
  PostOffice& office_;
};

/// Calls `job(communicator)` on each of so many ranks.
template <class Job>
void on_ranks(int ranks, const Job& job) {
  PostOffice office(ranks);
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back(
        [&, rank] { EXPECT_NO_THROW(job(Communicator(std::make_shared<ThreadCourier>(rank, ranks, office)))); });
  }
}

/// A rank's view of the whole grid's arrays.
struct Share {
  /// The array may be longer than the grid, as one of faces is.
  [[nodiscard]] Field of(const Field& field) const {
    if (field.is_constant()) return field;
    Shape shape = box.shape;
    Index first = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      shape[axis] += field.shape()[axis] - whole[axis];
      first += box.start[axis] * field.byte_strides()[axis];
    }
    return {field.data() + first, field.type(), shape, field.byte_strides()};
  }

  [[nodiscard]] Problem of(Problem problem) const {
    problem.shape = box.shape;
    problem.block = block();
    for (Field* field : {&problem.cells, &problem.c}) *field = of(*field);
    for (auto* fields : {&problem.k, &problem.faces}) {
      for (Field& field : *fields) field = of(field);
    }
    return problem;
  }

  [[nodiscard]] Sources of(const Sources& sources) const { return {of(sources.f), of(sources.value)}; }
  [[nodiscard]] Block block() const { return {ranks, box.start}; }

  /// Copies the block's values into the whole grid's.
  void put(std::span<const double> values, std::vector<double>& all) const {
    for (Index i = 0; i < std::ssize(values); ++i) {
      Index place = 0;
      for (Index axis = whole.rank() - 1, rest = i, stride = 1; axis >= 0; --axis) {
        const auto along = static_cast<int>(axis);
        place += (box.start[along] + rest % box.shape[along]) * stride;
        rest /= box.shape[along];
        stride *= whole[along];
      }
      all[place] = values[i];
    }
  }

  Communicator ranks;
  Shape whole;
  Box box;
};

/// Cuts anywhere along any axes, and the blocks in any order.
inline std::vector<Box> random_blocks(Generator& random, const Shape& whole, Index most) {
  std::vector<Box> boxes{{whole, whole}};
  for (int axis = 0; axis < whole.rank(); ++axis) boxes[0].start[axis] = 0;
  for (int cut = 0; cut < 4; ++cut) {
    const auto axis = static_cast<int>(random.below(whole.rank()));
    const Index place = random.below(whole[axis]);
    std::vector<Box> next;
    for (Box box : boxes) {
      if (const Index before = place - box.start[axis]; before > 0 && before < box.shape[axis]) {
        next.emplace_back(box).shape[axis] = before;
        box.start[axis] = place;
        box.shape[axis] -= before;
      }
      next.push_back(box);
    }
    if (std::ssize(next) <= most) boxes = next;
  }
  for (Index i = 1; i < std::ssize(boxes); ++i) std::swap(boxes[i], boxes[random.below(i + 1)]);
  return boxes;
}

/// Calls `job(share)` on a rank for each block.
template <class Job>
void on_blocks(const Shape& whole, const std::vector<Box>& boxes, const Job& job) {
  on_ranks(static_cast<int>(boxes.size()),
           [&](const Communicator& ranks) { job(Share{ranks, whole, boxes[ranks.rank()]}); });
}

}  // namespace multirung::test
