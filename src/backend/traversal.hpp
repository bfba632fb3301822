// The order in which the CPU visits the rows of a grid.
//
// A pass is a chain of stages, such as four half-sweeps and a restriction, where a stage may read what the one before
// it wrote in the neighbouring rows. Its result is that of running each stage over the whole grid in turn. Here the
// stages follow one another a plane apart through a strip of rows, so the grid crosses the memory bus once. Each thread
// takes a slab, in which later stages keep further from the ends, and then closes the seam to the slab before it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backend/layout.hpp"
#include "backend/threads.hpp"

namespace multirung {

/// Places [begin, end) in both halves of a row, in whole vectors.
struct Range {
  /// The least that covers cells [first, last).
  static Range covering(Index first, Index last) {
    return {static_cast<std::int32_t>(first / 2 / vector_width * vector_width),
            static_cast<std::int32_t>(Layout::half_row(last))};
  }

  /// The most that cells [first, last) cover.
  static Range within(Index first, Index last) {
    return {static_cast<std::int32_t>(Layout::half_row(first)),
            static_cast<std::int32_t>(last / 2 / vector_width * vector_width)};
  }

  [[nodiscard]] bool empty() const { return begin >= end; }
  Range operator&(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }

  std::int32_t begin = 0;
  std::int32_t end = 0;
};

/// A range that may have gaps with no unknowns.
struct Stretch : Range {
  static constexpr Index grain = 8;
  static constexpr std::uint64_t no_gaps = ~std::uint64_t{0};

  /// Bit (i / grain) % 64 is set if place i has an unknown. In a long row places share bits, and where gaps
  /// are few all bits are set.
  std::uint64_t occupied = no_gaps;
};

/// The part of a row that holds unknowns. Kernels skip the rest.
struct Span : Stretch {
  /// The part of that where a simpler kernel will do, if any.
  Range open{};
};

/// Rows [first, last) of plane k.
struct Tile {
  int stage;
  Index k;
  Index first;
  Index last;
  const Span* spans;  ///< Indexed by j.
  int thread;
};

struct Chain {
  int stages = 1;
  /// The field that the stages write and then read from neighbours. Its ghosts are kept up to date.
  float* field = nullptr;
  /// How many planes and rows away the last stage reads.
  int last_reach = 1;

  [[nodiscard]] Index lag(int stage) const { return stage > 0 && stage == stages - 1 ? stage - 1 + last_reach : stage; }
};

class Traversal {
 public:
  /// Until `narrow` is called, the spans cover whole rows.
  Traversal(const Layout& layout, const Team& team);

  /// Shrinks each span to the vectors in which `marks` is not 0, and returns how many marks there are.
  template <class T>
  Index narrow(const T* marks);

  void narrow_to(FunctionRef<Range(Index)> range_of_row);

  /// A part too short to be worth a loop of its own is ignored.
  void set_open(Index k, Index j, Range open) {
    spans_[k * layout_.n[1] + j].open = open.end - open.begin >= 3 * vector_width ? open : Range{};
  }

  Sums run(const Chain& chain, FunctionRef<Sums(const Tile&)> kernel) const;

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Team& team() const { return team_; }
  /// The cells in all spans.
  [[nodiscard]] Index work() const { return work_before_.back(); }
  [[nodiscard]] Span span(Index k, Index j) const { return spans_[k * layout_.n[1] + j]; }

 private:
  class Pass;

  void count_work();

  Layout layout_;
  Team team_;
  std::vector<Span> spans_;
  std::vector<Index> work_before_;  ///< The cells in the spans of all earlier planes.
  mutable std::vector<Sums> plane_sums_;
};

}  // namespace multirung
