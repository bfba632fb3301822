#include "backend/lanes.hpp"
#include "iterate/product_sums.hpp"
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

/// A graph's arrays, copied out so that loops keep them in registers.
struct GraphStencil {
  explicit GraphStencil(const Graph& A)
      : neighbours(A.neighbours.indices.data()), weights(A.weights.data()), ground(A.ground.data()) {}

  MULTIRUNG_KERNEL Floats apply(const float* u, Index row, Index first, Index last) const {
    const Floats centre = load<Floats>(u + row);
    Floats sum = load<Floats>(ground + row) * centre;
    for (Index entry = first; entry < last; entry += vector_width) {
      sum += load<Floats>(weights + entry) * (centre - gather(u, neighbours + entry));
    }
    return sum;
  }

  const std::int32_t* neighbours;
  const float* weights;
  const float* ground;
};

class Passes final : public GraphPasses {
  [[gnu::flatten]] void relax(const Graph& A, LevelVectors v, float omega, Index begin, Index end) const override {
    const GraphStencil stencil(A);
    const float* inverse_diagonal = A.inverse_diagonal.data();
    for_each_vector(A.neighbours, begin, end, [&](Index row, Index first, Index last) {
      const Floats residual = load<Floats>(v.f + row) - stencil.apply(v.u, row, first, last);
      store(v.u + row, load<Floats>(v.u + row) + omega * load<Floats>(inverse_diagonal + row) * residual);
    });
  }

  [[gnu::flatten]] void start(const Graph& A, LevelVectors v, float omega, Index begin, Index end) const override {
    const Index first_colour = A.first_slice[1] * vector_width;
    const float* inverse_diagonal = A.inverse_diagonal.data();
    for (Index row = begin * vector_width; row < end * vector_width; row += float_lanes) {
      store(v.u + row,
            row < first_colour ? omega * load<Floats>(inverse_diagonal + row) * load<Floats>(v.f + row) : Floats{});
    }
  }

  [[gnu::flatten]] void residual(const Graph& A, LevelVectors v, float* r, Index begin, Index end) const override {
    const GraphStencil stencil(A);
    for_each_vector(A.neighbours, begin, end, [&](Index row, Index first, Index last) {
      store(r + row, load<Floats>(v.f + row) - stencil.apply(v.u, row, first, last));
    });
  }

  [[gnu::flatten]] Sums measure(const Graph& A, LevelVectors v, const float* p, float* Au, Index begin,
                                Index end) const override {
    const GraphStencil stencil(A);
    ProductSums sums;
    for_each_vector(A.neighbours, begin, end, [&](Index row, Index first, Index last) {
      const Floats product = stencil.apply(v.u, row, first, last);
      store(Au + row, product);
      sums.add(load<Floats>(v.f + row), load<Floats>(v.u + row), product,
               p != nullptr ? load<Floats>(p + row) : Floats{});
    });
    return sums.totals();
  }

  [[gnu::flatten]] double combine(float a, const float* x, float b, float* y, Index begin, Index end) const override {
    Floats squares{};
    for (Index row = begin * vector_width; row < end * vector_width; row += float_lanes) {
      const Floats sum = a * load<Floats>(x + row) + (b != 0 ? b * load<Floats>(y + row) : Floats{});
      store(y + row, sum);
      squares += sum * sum;
    }
    return total(squares);
  }

  [[gnu::flatten]] void scatter(const SlicedLists& lists, const float* u, std::span<float> values, Index begin,
                                Index end) const override {
    const std::int32_t* indices = lists.indices.data();
    const Index nobody = std::ssize(values) - 1;
    float discarded = 0;
    for_each_vector(lists, begin, end, [&](Index row, Index first, Index last) {
      for (Index entry = first; entry < last; entry += vector_width) {
        for (int lane = 0; lane < float_lanes; ++lane) {
          const Index index = indices[entry + lane];
          *(index == nobody ? &discarded : &values[index]) = u[row + lane];
        }
      }
    });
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
