// The rows of a grid that have work in them, and the order in which the CPU visits them.
//
// A pass is a chain of stages, such as four half-sweeps and a restriction, where a stage may read what the one before
// it wrote in the neighbouring rows. Its result is that of running each stage over the whole grid in turn, as a GPU
// does. On the CPU the stages follow one another a plane apart through a strip of rows, so the grid crosses the memory
// bus once. Each thread takes a slab, in which later stages keep further from the ends, and then closes the seam to the
// slab before it. They keep from a cut between ranks likewise. What that leaves, the rim, is then run stage by stage,
// with an exchange before each.
#pragma once

#include <vector>

#include "backend/ranks/partition.hpp"
#include "backend/team.hpp"
#include "backend/tile.hpp"

namespace multirung {

struct Chain {
  int stages = 1;
  /// The field that the stages write and then read from neighbours. Its ghosts are kept up to date.
  float* field = nullptr;
  /// How many planes and rows away the last stage reads.
  int last_reach = 1;
  /// Whether the stages use their tiles' rooms.
  bool has_rooms = false;
  /// Whether the last stage leaves the field as it is.
  bool ends_by_reading = false;
  /// For stages that write something else than the field: gives the other ranks their copies of that.
  const FunctionRef<void()>* exchange = nullptr;

  [[nodiscard]] Index lag(int stage) const { return stage > 0 && stage == stages - 1 ? stage - 1 + last_reach : stage; }
};

class Traversal {
 public:
  /// Until `narrow` is called, the spans cover whole rows.
  Traversal(const Partition& partition, const Team& team);
  /// With the spans that `write_spans` sets, in the team's memory.
  Traversal(const Partition& partition, const Team& team, FunctionRef<void(Span*)> write_spans);

  /// Shrinks each span to the vectors in which `marks` is not 0, and returns how many marks there are.
  template <class T>
  Index narrow(const T* marks);

  /// Refreshes a field's ghosts.
  template <class T>
  void wrap(T* field) const;

  /// On the CPU. Passes call `run_chain`, which serves for a GPU too.
  Sums run(const Chain& chain, FunctionRef<Sums(const Tile&)> kernel) const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] const Team& team() const { return team_; }
  /// One for each row, in the team's memory.
  [[nodiscard]] Span* spans() const { return spans_.data(); }

 private:
  class Pass;

  void count_work();
  template <class T>
  void exchange(T* field) const;

  Partition partition_;
  Layout layout_;
  Team team_;
  Buffer<Span> spans_;
  std::vector<Index> work_before_;  ///< The cells in the spans of all earlier planes.
  mutable std::vector<Sums> plane_sums_;
};

}  // namespace multirung
