// The unfixed-bias iteration of an error through many steps, and its adjoint.
//
// Training takes theta into H, so the bias is H w + beta times the last bias, with beta = 1 - theta.
#pragma once

#include <span>
#include <vector>

#include "grid_solver.hpp"
#include "methods/network.hpp"

namespace multirung {

enum class Loss {
  squared_error,  ///< The mean square of the last error.
  log_rate,       ///< log(|last error| / |first error|) / steps
};

/// A field in the grid's layout, with 0 outside the mask.
Buffer<float> masked_field(const MaskedGrid& grid, const CellValues& values);

class Unrolled {
 public:
  /// The solver must have a grid, and outlive this.
  Unrolled(const GridSolver& solver, const ModelWeights& model);
  Unrolled(const Unrolled&) = delete;
  Unrolled& operator=(const Unrolled&) = delete;

  /// `weights` are the kernels and then beta. Adds the derivative by each to `gradient`, unless that is empty.
  /// `tape` is room for the states, which runs may share.
  double loss(Loss kind, std::span<const float> weights, const CellValues& first_error, int steps,
              std::span<double> gradient, Buffer<float>& tape);

 private:
  OperatorGrid grid_;
  LinearNetwork network_;
  Buffer<float> product_;
};

}  // namespace multirung
