// A grid that several processes share. <multirung/mpi.hpp> makes their communicator from MPI's.
#pragma once

#include <functional>
#include <memory>
#include <multirung/field.hpp>
#include <string_view>
#include <utility>

namespace multirung {

class Courier;

/// What one rank has sent.
struct Traffic {
  /// To its neighbours, and to or from the ranks that hold a coarse level.
  Index messages = 0;
  Index bytes = 0;
  /// Sums and checks over many ranks, whose messages are not among those.
  Index reductions = 0;
};

/// The processes that work together. By default there is one.
class Communicator {
 public:
  Communicator() = default;
  explicit Communicator(std::shared_ptr<Courier> courier) : courier_(std::move(courier)) {}

  /// From what MPI_Comm_c2f returns. All its ranks must call this, and it makes a duplicate. Throws
  /// std::invalid_argument if the library was built without MPI, or MPI is not running.
  static Communicator from_mpi(int fortran_handle);

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// Runs a job that every rank is given, and that communicates only through this library. If it throws on any rank,
  /// this throws on all.
  void together(const std::function<void()>& job) const;

  /// Throws std::invalid_argument, which names `what`, unless every rank has the same facts.
  void require_same(std::string_view what, std::span<const double> facts) const;

  /// Null for one process.
  [[nodiscard]] const std::shared_ptr<Courier>& courier() const { return courier_; }

 private:
  std::shared_ptr<Courier> courier_;
};

/// Says that a call's arrays are one rank's block of a larger grid. The blocks must be those that cuts along each axis
/// leave, of any sizes and in any order. Every rank makes the same calls, and if one throws then all do.
struct Block {
  Communicator communicator{};
  /// The place in the whole grid of the block's first cell.
  Shape start{};
};

/// A part of a grid.
struct Box {
  Shape start;
  Shape shape;
};

/// The most ranks, up to `ranks`, among which `split` can share a grid.
int usable_ranks(const Shape& whole, int ranks);

/// A rank's block, when a grid is shared evenly and in the way that solves fastest.
Box split(const Shape& whole, int rank, int ranks);

}  // namespace multirung
