// The dense arithmetic of a factorisation.
#pragma once

#include <multirung/field.hpp>

#include "backend/isa.hpp"

namespace multirung {

/// A part of a matrix that is stored by columns.
struct DenseBlock {
  double& operator()(Index i, Index j) const { return first[i + j * pitch]; }
  [[nodiscard]] DenseBlock from(Index i, Index j) const { return {&(*this)(i, j), pitch}; }

  double* first;
  Index pitch;
};

/// C -= L D L^T, on and below the diagonal of C. Entries just above it may be changed too.
struct RankUpdate {
  DenseBlock C;
  Index rows;
  Index columns;
  /// It has the rows of C.
  DenseBlock L;
  /// Its diagonal.
  DenseBlock D;
  Index rank;
};

class DensePasses {
 public:
  static constexpr Index most_rank = 64;

  /// Does one of `parts` shares of the rows.
  virtual void update(const RankUpdate& job, int part, int parts) const = 0;
  /// Solves L D y = x for the pivots of a front, in place, and takes what they give from its border.
  virtual void forward(DenseBlock front, Index pivots, Index size, double* x) const = 0;
  /// Solves L^T y = x for the pivots, given y on the border.
  virtual void backward(DenseBlock front, Index pivots, Index size, double* x) const = 0;

 protected:
  ~DensePasses() = default;
};

}  // namespace multirung
