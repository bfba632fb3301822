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
  Courier(int own, int all, int on_machine) : rank(own), size(all), ranks_on_machine(on_machine) {}
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  virtual ~Courier() = default;

  /// Returns when all are done. Messages from one rank to another keep their order.
  virtual void exchange(std::span<const Message> sends, std::span<const Message> receives) = 0;

  /// Part i of each rank's `from` goes to rank i.
  virtual void all_to_all(std::span<const std::byte> from, std::span<std::byte> to) = 0;

  const int rank;
  const int size;
  const int ranks_on_machine;

 private:
  friend class Ranks;

  Traffic traffic_;
  bool is_steady_ = false;
  /// Another rank's, until it has been passed on to the caller.
  std::exception_ptr failure_;
  std::vector<std::byte> room_;
};

}  // namespace multirung
