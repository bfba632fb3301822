// A matrix that is a network of conductances, solved by the grid solver's graph levels in single precision.
#pragma once

#include "blackbox/survey.hpp"
#include "multigrid/graph_level.hpp"
#include "multigrid/hierarchy.hpp"
#include "subspace/equations.hpp"

namespace multirung::sparse {

/// The levels of A divided by its scale.
struct NetworkLevels {
  NetworkLevels(const Matrix& A, const Survey& survey, Profile& profile, FunctionRef<void()> pause);

  Hierarchy hierarchy;
  FinestGraphLevel* finest;
  /// For each unknown.
  Buffer<std::int32_t> row_of;
};

/// The work vectors count in a unit that follows the residual down.
class NetworkSystem final : public System {
 public:
  NetworkSystem(const Equations& equations, const Survey& survey, const NetworkLevels& levels);

  TrueNorms recompute_residual(double expected) override;
  Products measure(bool with_step) override;
  Step advance(double a, double b) override;
  [[nodiscard]] double unit() const override { return unit_; }

 private:
  const Equations& equations_;
  const Survey& survey_;
  const NetworkLevels& levels_;
  Team team_;
  Buffer<double> r_;
  /// The sum of the steps that u still lacks, in the level's order and the unit.
  Buffer<double> steps_;
  bool has_steps_ = false;
  double unit_ = 1;
  /// In the unit that it was taken in.
  Step last_;
};

}  // namespace multirung::sparse
