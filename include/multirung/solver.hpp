// The solver. Bad input throws std::invalid_argument, and a solve that falls short throws ConvergenceError.
#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <multirung/device.hpp>
#include <multirung/flux.hpp>
#include <multirung/gradient.hpp>
#include <multirung/model.hpp>
#include <multirung/problem.hpp>
#include <multirung/report.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace multirung {

/// How far the work has come. During set-up it is {0, 1}.
struct Progress {
  int iteration = 0;
  double residual = 1;
};

/// Called often on the calling thread, between passes over the grid. It cancels the work by throwing.
using Monitor = std::function<void(const Progress&)>;

/// What to do when the sources of a sealed region do not sum to zero.
enum class Imbalance {
  refuse,  ///< Throw, unless single-precision rounding explains the sum.
  remove,  ///< Subtract the region's mean source.
};

/// From "refuse" or "remove".
Imbalance parse_imbalance(std::string_view name);

struct SetupOptions {
  /// 0 takes OpenMP's default. The answer has the same bits at every count.
  int threads = 0;
  /// "auto" is multigrid, with conjugate gradients at need. The others are "unfixed-bias", "multigrid", "cg",
  /// "chebyshev", "sor", "gauss-seidel" and "jacobi".
  std::string method = "auto";
  /// By default the learned cycle. A network serves only for "unfixed-bias".
  Model model{};
  /// For "unfixed-bias", from 0 to 1, in place of the model's.
  std::optional<double> theta{};
  /// For "sor", between 0 and 2, in place of the best for the problem.
  std::optional<double> omega{};
  /// "cpu", "cuda" for the thread's current GPU, or a numbered one such as "cuda:1".
  std::string device = "cpu";
  Monitor monitor{};
  /// Whether the solver keeps a copy of the problem's arrays, which `update` needs.
  bool updatable = true;
};

struct SolveOptions {
  /// The bound on the relative residual. The estimated relative error is held to 100 times as much.
  double tol = 1e-8;
  /// By default 1000 for a multigrid cycle. A slower method runs for as long as it gains.
  std::optional<int> max_iterations{};
  Imbalance imbalance = Imbalance::refuse;
  Monitor monitor{};
};

/// One level of the multigrid hierarchy.
struct LevelInfo {
  /// "uniform grid", "variable grid", "graph" or "direct".
  std::string_view kind;
  /// The extents of a grid level, in array order; empty for a graph.
  Shape shape;
  Index unknowns = 0;
  /// How often one cycle comes to this level.
  Index visits = 0;
  Index bytes = 0;
};

/// The levels as a table.
std::string to_string(std::span<const LevelInfo> levels);

/// A problem, set up once for any number of solves. It keeps no view of the problem's arrays.
/// Threads may share a solver; their solves take turns.
class Solver {
 public:
  explicit Solver(const Problem& problem, const SetupOptions& options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  [[nodiscard]] Result solve(const Sources& sources = {}, const SolveOptions& options = {}) const;

  /// Writes the answer to `u`, in C order. The sources may view `u`, at the cost of a copy.
  Report solve_into(std::span<double> u, const Sources& sources = {}, const SolveOptions& options = {}) const;

  /// The same, and reuses the memory of `report`. From its second call on, the default method allocates nothing.
  void solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options, Report& report) const;

  /// Writes one answer after another to `u`. Small grids are solved side by side, one on each thread. An exception
  /// names the right side that caused it.
  std::vector<Report> solve_many(std::span<double> u, std::span<const Sources> batch,
                                 const SolveOptions& options = {}) const;

  /// Changes parts of the problem, in the same memory. Answers then have the same bits as a new solver's. If it
  /// throws, the problem is as it was.
  void update(const Changes& changes, const Monitor& monitor = {});

  /// z = B r, for a Krylov method of the caller's. B is one multigrid cycle, which approximates the inverse of A on the
  /// free cells. It is linear and symmetric to single precision, and positive definite unless c is negative. r is read
  /// as a source f is. z is in C order, with 0 in cells that are not free. Both lose each sealed region's mean.
  void precondition(const Field& r, std::span<double> z) const;

  /// In C order, 1 for each cell that has an unknown and 0 for the others.
  [[nodiscard]] std::vector<std::uint8_t> free_cells() const;

  /// Of an answer `u`.
  [[nodiscard]] Flux flux(const Field& u) const;

  /// The derivatives of a quantity J(u), from an answer `u` and dJ/du. It takes one more solve, the adjoint one.
  [[nodiscard]] Gradient gradient(const Field& u, const Field& by_u, const Wanted& wanted = {},
                                  const SolveOptions& options = {}) const;

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] std::vector<LevelInfo> levels() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Lists the levels.
std::ostream& operator<<(std::ostream& out, const Solver& solver);

/// Sets up and solves in one call.
[[nodiscard]] Result solve(Problem problem, const Sources& sources = {}, const SolveOptions& options = {},
                           const SetupOptions& setup = {});

/// The library's version, such as "0.1.0". The text is static and ends in a null.
std::string_view version();

/// The vector instructions in use: "avx512", "avx2" or "portable". It is the widest set that the processor has, or a
/// narrower one named by the environment variable MULTIRUNG_SIMD.
std::string_view instruction_set();

}  // namespace multirung
