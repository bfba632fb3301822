// The exact solve on the last level, where c is negative. It runs on the host, and on the first of several ranks.
#pragma once

#include "direct/factorisation.hpp"
#include "graph/graph.hpp"
#include "multigrid/passes.hpp"

namespace multirung {

class DirectSolve {
 public:
  /// The network must be the host's.
  DirectSolve(const Network& network, const Graph& A, const Team& team, FunctionRef<void()> pause);

  /// The largest entry of A^-1 max(-c, 0), which bounds the gain of any mode near resonance, or infinity if A is not
  /// positive definite.
  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] Index bytes() const { return factors_ ? factors_->bytes() : 0; }

  void solve(LevelVectors vectors) const;

 private:
  void factorise(const Network& network, FunctionRef<void()> pause);
  void solve_in_place(double* values) const;

  Team team_;
  Mirror<std::int32_t> row_of_;
  Buffer<float> by_row_;
  Buffer<double> by_node_;
  /// With several ranks: the values of all their nodes, and the way there.
  Buffer<double> gathered_;
  Halo to_gathered_;
  std::optional<sparse::Factorisation> factors_;
  Buffer<double> room_;
  double gain_ = 0;
};

}  // namespace multirung
