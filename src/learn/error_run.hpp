// A method at work on a problem whose right side is zero, so that its iterate is its error.
#pragma once

#include "grid_solver.hpp"
#include "learn/random.hpp"
#include "methods/method.hpp"
#include "multigrid/plain_cycles.hpp"

namespace multirung {

CellValues normal_noise(const Triple& extents, Random& random);

class ErrorRun {
 public:
  /// The sides' values count as 0. The solver and the first error must outlive the run.
  /// `is_plain` asks for `PlainCycles` in place of the scheme's method.
  ErrorRun(const GridSolver& solver, const Scheme& scheme, const CellValues& first_error, bool is_plain = false);
  ErrorRun(const ErrorRun&) = delete;
  ErrorRun& operator=(const ErrorRun&) = delete;

  /// Returns the norm of the error, over that of the first.
  double step();

  /// Takes so many steps. Returns the norms of the residual and the error, over the first.
  std::pair<double, double> run(int steps);

  /// Spent in the steps themselves.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  TrueNorms restart();
  Step advance() { return plain_ ? plain_->step() : method_->step(); }

  Profile profile_;
  RightSide zero_;
  CellValues error_;
  GridSystem system_;
  TrueNorms first_;
  std::optional<Method> method_;
  std::optional<PlainCycles> plain_;
  double seconds_ = 0;
};

}  // namespace multirung
