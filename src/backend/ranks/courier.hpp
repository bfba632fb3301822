// What carries messages between ranks: MPI, or threads in the tests. All else is built on these two calls.
#pragma once

#include <cstddef>
#include <exception>
#include <multirung/block.hpp>
#include <span>
#include <vector>

namespace multirung {

struct Message {
  int rank;
  std::span<std::byte> bytes;
};

class Courier {
 public:
  /// `threads` is how many this rank may use without crowding the others on its machine.
  Courier(int own, int all, int threads) : rank(own), size(all), fair_threads(threads) {}
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  virtual ~Courier() = default;

  /// Returns when all are done. Messages from one rank to another keep their order.
  virtual void exchange(std::span<const Message> sends, std::span<const Message> receives) = 0;

  /// Part i of each rank's `from` goes to rank i.
  virtual void all_to_all(std::span<const std::byte> from, std::span<std::byte> to) = 0;

  const int rank;
  const int size;
  const int fair_threads;

 private:
  friend class Ranks;

  Traffic traffic_;
  bool is_steady_ = false;
  /// Another rank's, until it has been passed on to the caller.
  std::exception_ptr failure_;
  std::vector<std::byte> room_;
};

}  // namespace multirung
