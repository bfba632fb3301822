// The network u(x) = sum of a_i activation(w_i x + b_i), at the nodes of a grid on (0, 1).
#pragma once

#include "analysis/dense.hpp"
#include "analysis/frequencies.hpp"
#include "learn/random.hpp"

namespace multirung::analysis {

class ShallowNetwork {
 public:
  /// It starts near 0, and its neurons start near the functions of the basis of the same size.
  ShallowNetwork(Activation activation, Index neurons, Index cells, Random& random);

  /// Brings `values` and `jacobian` up to date.
  void evaluate();

  /// All a, then all w, then all b.
  Vector parameters;
  /// From x = 0 to 1.
  Vector values;
  /// Of the values by the parameters.
  Dense jacobian;

 private:
  Activation activation_;
};

}  // namespace multirung::analysis
