#include "backend/lanes.hpp"
#include "multigrid/passes.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// Calls `visit(row, first, last)` for each vector of rows. Its entries are at first, first + vector_width, ... < last.
template <class Visit>
MULTIRUNG_KERNEL void for_each_vector(const SlicedLists& lists, Index begin, Index end, const Visit& visit) {
  const Index* start = lists.start.data();
  for (Index slice = begin; slice < end; ++slice) {
    for (Index lane = 0; lane < vector_width; lane += float_lanes) {
      visit(slice * vector_width + lane, start[slice] + lane, start[slice + 1]);
    }
  }
}

MULTIRUNG_KERNEL Floats residual_of(const Graph& A, LevelVectors v, Index row, Index first, Index last) {
  const Floats centre = load<Floats>(v.u + row);
  Floats sum = load<Floats>(v.f + row) - load<Floats>(&A.ground[row]) * centre;
  for (Index entry = first; entry < last; entry += vector_width) {
    sum += load<Floats>(&A.weights[entry]) * (gather(v.u, &A.neighbours.indices[entry]) - centre);
  }
  return sum;
}

class Passes final : public GraphPasses {
  [[gnu::flatten]] void relax(const Graph& A, LevelVectors v, float omega, Index begin, Index end) const override {
    for_each_vector(A.neighbours, begin, end, [&](Index row, Index first, Index last) {
      const Floats change = omega * load<Floats>(&A.inverse_diagonal[row]) * residual_of(A, v, row, first, last);
      store(v.u + row, load<Floats>(v.u + row) + change);
    });
  }

  [[gnu::flatten]] void residual(const Graph& A, LevelVectors v, float* r, Index begin, Index end) const override {
    for_each_vector(A.neighbours, begin, end,
                    [&](Index row, Index first, Index last) { store(r + row, residual_of(A, v, row, first, last)); });
  }

  [[gnu::flatten]] void gather_sums(const SlicedLists& lists, const float* values, float* sums, Index begin,
                                    Index end) const override {
    for_each_vector(lists, begin, end, [&](Index row, Index first, Index last) {
      Floats sum{};
      for (Index entry = first; entry < last; entry += vector_width) sum += gather(values, &lists.indices[entry]);
      store(sums + row, sum);
    });
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GraphPasses& compiled_for<GraphPasses, this_isa>() {
  static constexpr Passes passes;
  return passes;
}

}  // namespace multirung
