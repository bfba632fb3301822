// A = L D L^T for a network that need not be definite, by the multifrontal method.
#pragma once

#include <cstdint>
#include <vector>

#include "sparse/network.hpp"

namespace multirung {

/// It does not pivot. A pivot that vanishes is replaced, which changes A by a matrix of rank one, so the result serves
/// as a correction and not as an answer.
class Factorisation {
 public:
  /// `pause` is called often, and may throw.
  Factorisation(const Network& network, const Team& team, FunctionRef<void()> pause);

  /// Node i has its values at `row_of[i]`. f and u may be one array.
  void solve(const std::int32_t* row_of, const float* f, float* u);

  /// By Sylvester's law, the number of negative eigenvalues.
  [[nodiscard]] Index negative_pivots() const { return negative_pivots_; }
  [[nodiscard]] Index bytes() const;

 private:
  class Builder;

  /// The columns of L for one part of the dissection, which are dense in the rows that they reach.
  struct Front {
    /// Places in the order of elimination, rising: first the part's own, and then the later ones that it touches.
    std::vector<std::int32_t> rows;
    Index pivots = 0;
    /// Column by column, with D on the diagonal.
    std::vector<double> columns;
  };

  std::vector<std::int32_t> order_;
  std::vector<Front> fronts_;
  Index negative_pivots_ = 0;
  std::vector<double> x_;
  std::vector<double> gathered_;
};

}  // namespace multirung
