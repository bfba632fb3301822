#include "direct/dense_passes.hpp"

#include "backend/lanes.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

// A tile of C fills twelve registers.
constexpr int tile_height = 3;
constexpr int tile_width = 4;
constexpr Index tile_rows = tile_height * double_lanes;

using TileColumn = SmallArray<Doubles, tile_height>;

/// `scaled` holds the tile's rows of L D.
template <int width>
MULTIRUNG_KERNEL void update_tile(const RankUpdate& job, const TileColumn* scaled, Index i, Index j) {
  SmallArray<TileColumn, width> sums{};
  for (Index k = 0; k < job.rank; ++k) {
    for (int column = 0; column < width; ++column) {
      for (int v = 0; v < tile_height; ++v) sums[column][v] += scaled[k][v] * job.L(j + column, k);
    }
  }
#pragma GCC unroll 4
  for (int column = 0; column < width; ++column) {
#pragma GCC unroll 3
    for (int v = 0; v < tile_height; ++v) {
      const Index row = i + v * double_lanes;
      double* to = &job.C(row, j + column);
      store_first(to, job.rows - row, load_first(to, job.rows - row) - sums[column][v]);
    }
  }
}

MULTIRUNG_LOOP void update_tiles(const RankUpdate job, int part, int parts) {
  SmallArray<TileColumn, DensePasses::most_rank> scaled;
  for (Index i = part * tile_rows; i < job.rows; i += parts * tile_rows) {
    for (Index k = 0; k < job.rank; ++k) {
      for (int v = 0; v < tile_height; ++v) {
        const Index row = i + v * double_lanes;
        scaled[k][v] = job.D(k, k) * load_first(&job.L(row, k), job.rows - row);
      }
    }
    const Index end = smaller(job.columns, i + tile_rows);
    Index j = 0;
    for (; j + tile_width <= end; j += tile_width) update_tile<tile_width>(job, scaled.begin(), i, j);
    for (; j < end; ++j) update_tile<1>(job, scaled.begin(), i, j);
  }
}

struct CompiledDensePasses final : DensePasses {
  void update(const RankUpdate& job, int part, int parts) const override { update_tiles(job, part, parts); }

  void forward(DenseBlock front, Index pivots, Index size, double* __restrict x) const override {
    for (Index j = 0; j < pivots; ++j) {
      const double* column = &front(0, j);
      const double own = x[j];
      for (Index i = j + 1; i < size; ++i) x[i] -= own * column[i];
      x[j] = own / column[j];
    }
  }

  void backward(DenseBlock front, Index pivots, Index size, double* x) const override {
    for (Index j = pivots - 1; j >= 0; --j) {
      Doubles sum{};
      for (Index i = j + 1; i < size; i += double_lanes) {
        sum += load_first(&front(i, j), size - i) * load_first(x + i, size - i);
      }
      x[j] -= total(sum);
    }
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const DensePasses& compiled_for<DensePasses, this_isa>() {
  static constexpr CompiledDensePasses passes;
  return passes;
}

}  // namespace multirung
