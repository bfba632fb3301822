#include "backend/vector_loops.hpp"
#include "iterate/best_step.hpp"
#include "iterate/product_sums.hpp"
#include "multigrid/passes.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// What a row costs, in cells of a grid.
constexpr Index row_cost = 4;

using Lists = SlicedLists::View;

struct GraphStencil {
  explicit GraphStencil(const Graph& A)
      : neighbours(A.neighbours.view()),
        weights(A.weights.data()),
        shortcuts(A.shortcuts.data()),
        ground(A.ground.data()),
        inverse_diagonal(A.inverse_diagonal.data()) {}

  MULTIRUNG_KERNEL Floats apply(const float* u, Index row) const {
    const Floats centre = load<Floats>(u + row);
    Floats sum = load<Floats>(ground + row) * centre;
    neighbours.for_each_entry(row, [&](Index entry) {
      if (on_gpu || shortcuts == nullptr) {
        sum += load<Floats>(weights + entry) * (centre - gather(u, neighbours.indices + entry));
        return;
      }
      const auto [first, weight] = shortcuts[static_cast<std::size_t>(entry) / vector_width];
      const Floats others = first >= 0 ? load<Floats>(u + first + (row & (vector_width - 1)), Aligned::to_value)
                                       : gather(u, neighbours.indices + entry);
      sum += (std::isnan(weight) ? load<Floats>(weights + entry) : broadcast<Floats>(weight)) * (centre - others);
    });
    return sum;
  }

  Lists neighbours;
  const float* weights;
  const Shortcut* shortcuts;
  const float* ground;
  const float* inverse_diagonal;
};

Extent all_rows(const Graph& A) { return {0, A.size(), row_cost}; }

MULTIRUNG_LOOP void start_rows(const GraphStencil A, LevelVectors v, float omega, Index first_colour, Index begin,
                               Index end) {
  for (Index row = begin; row < end; row += float_lanes) {
    store(v.u + row,
          row < first_colour ? omega * load<Floats>(A.inverse_diagonal + row) * load<Floats>(v.f + row) : Floats{});
  }
}

MULTIRUNG_LOOP void relax_rows(const GraphStencil A, LevelVectors v, float omega, Index begin, Index end) {
  for (Index row = begin; row < end; row += float_lanes) {
    const Floats residual = load<Floats>(v.f + row) - A.apply(v.u, row);
    store(v.u + row, load<Floats>(v.u + row) + omega * load<Floats>(A.inverse_diagonal + row) * residual);
  }
}

MULTIRUNG_LOOP void residual_rows(const GraphStencil A, LevelVectors v, float* r, Index begin, Index end) {
  for (Index row = begin; row < end; row += float_lanes) store(r + row, load<Floats>(v.f + row) - A.apply(v.u, row));
}

MULTIRUNG_LOOP Sums measure_rows(const GraphStencil A, LevelVectors v, const float* p, float* Au, Index begin,
                                 Index end) {
  ProductSums sums;
  for (Index row = begin; row < end; row += float_lanes) {
    const Floats product = A.apply(v.u, row);
    store(Au + row, product);
    sums.add(load<Floats>(v.f + row), load<Floats>(v.u + row), product,
             p != nullptr ? load<Floats>(p + row) : Floats{});
  }
  return sums.totals();
}

MULTIRUNG_LOOP Sums subtract_rows(const GraphStencil A, const float* p, float* r, Index begin, Index end) {
  Floats pAp{};
  Floats pp{};
  Floats rr{};
  for (Index row = begin; row < end; row += float_lanes) {
    const Floats step = load<Floats>(p + row);
    const Floats product = A.apply(p, row);
    const Floats residual = load<Floats>(r + row) - product;
    store(r + row, residual);
    pAp += step * product;
    pp += step * step;
    rr += residual * residual;
  }
  return {total(pAp), total(pp), total(rr)};
}

/// A wild step chases rounding noise: in a sealed region that has no solution, and the energy no minimum.
MULTIRUNG_KERNEL Combination tamed(Combination step, double plain) {
  return std::abs(step.a) + std::abs(step.b) <= 10 ? step : Combination{plain, 0};
}

MULTIRUNG_LOOP void step_rows(const InnerStep inner, Index begin, Index end) {
  Combination best = tamed(best_step(Products::from(inner.measured[0]), 0), 1);
  if (!inner.is_first) {
    const double first_energy = best.a * best.a * Products::from(inner.measured[0]).zAz;
    best = tamed(best_step(Products::from(inner.measured[1]), first_energy), 0);
  }
  const auto a = static_cast<float>(best.a);
  const auto kept = static_cast<float>(1 + best.b);
  const LevelVectors v = inner.vectors;
  for (Index row = begin; row < end; row += float_lanes) {
    store(inner.steps + row,
          a * load<Floats>(v.u + row) + (inner.is_first ? Floats{} : kept * load<Floats>(inner.steps + row)));
    if (!inner.is_last) store(v.f + row, load<Floats>(v.f + row) - a * load<Floats>(inner.Au + row));
  }
}

MULTIRUNG_LOOP void scatter_rows(const Lists lists, const float* u, float* values, Index nobody, Index begin,
                                 Index end) {
  [[maybe_unused]] float discarded = 0;
  for (Index row = begin; row < end; row += float_lanes) {
    lists.for_each_entry(row, [&](Index entry) {
      for (int lane = 0; lane < float_lanes; ++lane) {
        const Index index = lists.indices[entry + lane];
        if constexpr (on_gpu) {
          if (index != nobody) values[index] = u[row + lane];
        } else {
          *(index == nobody ? &discarded : &values[index]) = u[row + lane];  // A branch would be hard to predict.
        }
      }
    });
  }
}

MULTIRUNG_LOOP void gather_rows(const Lists lists, const float* values, float* sums, Index begin, Index end) {
  for (Index row = begin; row < end; row += float_lanes) {
    Floats sum{};
    lists.for_each_entry(row, [&](Index entry) { sum += gather(values, lists.indices + entry); });
    store(sums + row, sum);
  }
}

struct CompiledGraphPasses final : GraphPasses {
  void start(const Team& team, const Graph& A, LevelVectors v, float omega) const override {
    over_vectors<start_rows>(team, all_rows(A), GraphStencil(A), v, omega, A.first_row(1));
  }

  void relax(const Team& team, const Graph& A, LevelVectors v, float omega, Index colour) const override {
    over_vectors<relax_rows>(team, {A.first_row(colour), A.first_row(colour + 1), row_cost}, GraphStencil(A), v, omega);
  }

  void residual(const Team& team, const Graph& A, LevelVectors v, float* r) const override {
    over_vectors<residual_rows>(team, all_rows(A), GraphStencil(A), v, r);
  }

  void measure(const Team& team, const Graph& A, LevelVectors v, const float* p, float* Au,
               Sums* result) const override {
    sum_over_vectors<measure_rows>(result, team, all_rows(A), GraphStencil(A), v, p, Au);
  }

  Sums subtract_product(const Team& team, const Graph& A, const float* p, float* r) const override {
    return over_vectors<subtract_rows>(team, all_rows(A), GraphStencil(A), p, r);
  }

  void take_step(const Team& team, const Graph& A, const InnerStep& step) const override {
    over_vectors<step_rows>(team, {0, A.size()}, step);
  }

  void scatter(const Team& team, const SlicedLists& lists, const float* u, const Buffer<float>& values) const override {
    over_vectors<scatter_rows>(team, {0, lists.rows(), row_cost}, lists.view(), u, values.data(), values.size() - 1);
  }

  void gather_sums(const Team& team, const SlicedLists& lists, const float* values, float* sums) const override {
    over_vectors<gather_rows>(team, {0, lists.rows(), row_cost}, lists.view(), values, sums);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const GraphPasses& compiled_for<GraphPasses, this_isa>() {
  static constexpr CompiledGraphPasses passes;
  return passes;
}

}  // namespace multirung
