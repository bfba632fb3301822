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

/// The part of each half of a row that holds unknowns, in whole vectors. Kernels skip the rest.
struct Span {
  /// For cells [first, last) of a row.
  static Span covering(Index first, Index last) {
    return {static_cast<std::int32_t>(first / 2 / vector_width * vector_width), static_cast<std::int32_t>(Layout::half_row(last))};
  }

  std::int32_t begin = 0;
  std::int32_t end = 0;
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

  void narrow_to(FunctionRef<Span(Index)> span_of_row);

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
