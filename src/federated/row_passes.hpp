// Products with a run of dense rows.
#pragma once

#include "direct/dense_passes.hpp"

namespace multirung {

/// Stored one after another.
struct DenseRows {
  const double* values;
  Index count;
  Index width;
};

/// z has `outputs` numbers for each row, and x has a column for each output.
class RowPasses {
 public:
  /// z = rows x
  virtual void multiply(DenseRows rows, const double* x, Index outputs, double* z) const = 0;
  /// x += rows^T z
  virtual void add_transposed(DenseRows rows, const double* z, Index outputs, DenseBlock x) const = 0;

 protected:
  ~RowPasses() = default;
};

}  // namespace multirung
