// The solver for symmetric positive definite and semi-definite matrices. It makes the promises of the grid solver.
#pragma once

#include <iosfwd>
#include <memory>
#include <multirung/corrections.hpp>
#include <multirung/matrix.hpp>
#include <multirung/solver.hpp>
#include <span>
#include <string>
#include <vector>

namespace multirung::sparse {

struct SetupOptions {
  /// "auto" takes the cheaper of "amg" and "cholesky", and factorises after all if multigrid proves slow.
  std::string method = "auto";
  /// Vectors of little energy, one after another, such as the rigid motions of an elastic body.
  std::span<const double> near_null{};
  Monitor monitor{};
};

struct Result : multirung::Result {
  /// What finished the solve: "amg", "cholesky", or "given" for the caller's correction.
  std::string method;
  /// The number of null vectors that were found. The answer is orthogonal to them. `sealed_regions` counts those that
  /// are constant on a block of A.
  Index nullity = 0;
};

/// The right side of a singular matrix has no solution. `Imbalance::remove` gives the least-squares answer.
class InconsistentError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A matrix, set up once for any number of solves. One that is not symmetric, or that proves to be indefinite in set-up
/// or in a solve, throws std::invalid_argument. Threads may share a solver; their solves take turns.
class Solver {
 public:
  explicit Solver(const Matrix& A, const SetupOptions& options = {});
  /// Conjugate gradients round the caller's correction.
  explicit Solver(const Correction& B);
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// An empty guess is 0. A solve that falls short throws ConvergenceError.
  [[nodiscard]] Result solve(std::span<const double> b, const SolveOptions& options = {},
                             std::span<const double> guess = {}) const;

  /// Their kinds are "graph", "smoothed", "direct" and "given".
  [[nodiscard]] std::vector<LevelInfo> levels() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Lists the levels.
std::ostream& operator<<(std::ostream& out, const Solver& solver);

/// Sets up and solves in one call.
[[nodiscard]] Result solve(const Matrix& A, std::span<const double> b, const SolveOptions& options = {},
                           const SetupOptions& setup = {});

}  // namespace multirung::sparse
