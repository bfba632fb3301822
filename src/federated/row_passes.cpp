#include "federated/row_passes.hpp"

#include "backend/lanes.hpp"

namespace multirung {
inline namespace MULTIRUNG_ISA {
namespace {

/// So many rows share each load of x.
constexpr int rows_at_once = 4;

template <int height>
MULTIRUNG_KERNEL void multiply_rows(const double* rows, Index width, const double* x, Index outputs, double* z) {
  for (Index c = 0; c < outputs; ++c) {
    SmallArray<Doubles, height> sums{};
    for (Index k = 0; k < width; k += double_lanes) {
      const Doubles weights = load_first(x + c * width + k, width - k);
      for (int i = 0; i < height; ++i) sums[i] += weights * load_first(rows + i * width + k, width - k);
    }
    for (int i = 0; i < height; ++i) z[i * outputs + c] = total(sums[i]);
  }
}

template <int height>
MULTIRUNG_KERNEL void add_rows(const double* rows, Index width, const double* z, Index outputs, DenseBlock x) {
  for (Index k = 0; k < width; k += double_lanes) {
    SmallArray<Doubles, height> values;
    for (int i = 0; i < height; ++i) values[i] = load_first(rows + i * width + k, width - k);
    for (Index c = 0; c < outputs; ++c) {
      Doubles sum = load_first(&x(k, c), width - k);
      for (int i = 0; i < height; ++i) sum += z[i * outputs + c] * values[i];
      store_first(&x(k, c), width - k, sum);
    }
  }
}

struct CompiledRowPasses final : RowPasses {
  void multiply(DenseRows rows, const double* x, Index outputs, double* z) const override {
    Index i = 0;
    for (; i + rows_at_once <= rows.count; i += rows_at_once) {
      multiply_rows<rows_at_once>(rows.values + i * rows.width, rows.width, x, outputs, z + i * outputs);
    }
    for (; i < rows.count; ++i) multiply_rows<1>(rows.values + i * rows.width, rows.width, x, outputs, z + i * outputs);
  }

  void add_transposed(DenseRows rows, const double* z, Index outputs, DenseBlock x) const override {
    Index i = 0;
    for (; i + rows_at_once <= rows.count; i += rows_at_once) {
      add_rows<rows_at_once>(rows.values + i * rows.width, rows.width, z + i * outputs, outputs, x);
    }
    for (; i < rows.count; ++i) add_rows<1>(rows.values + i * rows.width, rows.width, z + i * outputs, outputs, x);
  }
};

}  // namespace
}  // namespace MULTIRUNG_ISA

template <>
const RowPasses& compiled_for<RowPasses, this_isa>() {
  static constexpr CompiledRowPasses passes;
  return passes;
}

}  // namespace multirung
