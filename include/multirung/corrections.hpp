// Corrections that compose. Each is a B that approximates the inverse of a symmetric positive semi-definite A, for the
// iteration u += B (f - A u) or as a preconditioner. Unknowns with a zero diagonal, and basis vectors with no energy,
// are skipped. Bad input throws std::invalid_argument, but A itself is not checked: `require_symmetric` does that.
#pragma once

#include <functional>
#include <memory>
#include <multirung/matrix.hpp>
#include <multirung/solver.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace multirung::sparse {

/// A linear map, set up for one matrix. Copies share the set-up, and threads that share one take turns.
class Correction {
 public:
  class Method;
  /// Writes z from r. They never overlap.
  using Function = std::function<void(std::span<const double> r, std::span<double> z)>;

  explicit Correction(std::shared_ptr<const Method> method);
  /// The caller's own B. Without `transposed`, it is taken to be symmetric.
  Correction(const Matrix& A, Function apply, Function transposed = {});

  /// z = B r
  void apply(std::span<const double> r, std::span<double> z) const;
  /// u += B (f - A u)
  void improve(std::span<const double> f, std::span<double> u) const;

  /// B^T, which is also the adjoint iteration in the energy product.
  [[nodiscard]] Correction transposed() const;
  /// By its construction.
  [[nodiscard]] bool is_symmetric() const;
  [[nodiscard]] const Matrix& matrix() const;
  [[nodiscard]] const Method& method() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// Sets a correction up for the matrix of a subspace or a level.
using Recipe = std::function<Correction(const Matrix&)>;

enum class Sweep { forward, backward, symmetric };

/// From "forward", "backward" or "symmetric".
Sweep parse_sweep(std::string_view name);

/// B = omega I. By default omega is 1 over the largest absolute row sum, which converges.
Correction richardson(const Matrix& A, std::optional<double> omega = {});
/// B = omega D^-1, where D has the diagonal blocks of `block` consecutive unknowns.
Correction jacobi(const Matrix& A, double omega = 1, Index block = 1);
/// Forward, B = (D / omega + L)^-1.
Correction sor(const Matrix& A, double omega, Sweep sweep = Sweep::forward, Index block = 1);
Correction gauss_seidel(const Matrix& A, Sweep sweep = Sweep::forward, Index block = 1);
/// By sparse Cholesky factorisation. If A is singular, B solves every system that has a solution.
Correction exact(const Matrix& A);
/// One symmetric cycle of algebraic multigrid. `near_null` holds vectors of little energy, one after another, such as
/// the rigid motions of an elastic body; by default, the constant.
Correction amg(const Matrix& A, std::span<const double> near_null = {});

/// B = weight (B_1 + B_2 + ...): all correct the same residual.
Correction sum(std::vector<Correction> parts, double weight = 1);
/// I - B A = ... (I - B_2 A) (I - B_1 A): each corrects what the one before has left. A symmetric sweep goes on with
/// the transposes in reverse.
Correction sequence(std::vector<Correction> steps, Sweep sweep = Sweep::forward);

/// The span of some unknowns or of a basis I, with the solver R for its matrix I^T A I.
struct Subspace {
  /// In any order, which the local matrix keeps, and without repeats.
  Subspace(std::vector<Index> chosen, Recipe recipe = exact) : unknowns(std::move(chosen)), solver(std::move(recipe)) {}
  /// Its columns need not be independent.
  Subspace(Matrix columns, Recipe recipe = exact) : basis(std::move(columns)), solver(std::move(recipe)) {}

  std::vector<Index> unknowns;
  std::optional<Matrix> basis;
  Recipe solver;
};

/// Runs of `size` consecutive unknowns, each grown by `overlap` layers of its neighbours in the graph of A.
std::vector<Subspace> blocks(const Matrix& A, Index size, int overlap = 0, const Recipe& solver = exact);

/// B = I R I^T
Correction on_subspace(const Matrix& A, const Subspace& subspace);
/// Parallel subspace correction, or additive Schwarz.
Correction parallel(const Matrix& A, std::span<const Subspace> subspaces, double weight = 1);
/// Successive subspace correction, or multiplicative Schwarz.
Correction successive(const Matrix& A, std::span<const Subspace> subspaces, Sweep sweep = Sweep::forward);
/// B = S + the sum of I R I^T, for a smoother S.
Correction auxiliary_space(const Correction& smoother, std::span<const Subspace> spaces);

/// The bases side by side, and the system that has an unknown for each of their columns.
struct Expanded {
  Expanded(const Matrix& A, std::span<const Subspace> subspaces);

  /// Subspace i has the columns `starts[i]` up to `starts[i + 1]`.
  std::vector<Index> starts;
  /// Pi: u = Pi v, and the right side is Pi^T f.
  Matrix frame;
  /// Pi^T A Pi, which is singular where the subspaces overlap.
  Matrix matrix;
};

/// The spaces I, P_1, P_1 P_2, ... of a hierarchy, finest first. Each prolongation maps a level to the one above. The
/// coarsest is solved exactly, and the others by `solver`.
std::vector<Subspace> multilevel_frame(std::span<const Matrix> prolongations, const Recipe& solver);

struct CycleOptions {
  /// Before the coarse correction; its transpose follows it. By default, forward Gauss-Seidel.
  Recipe smoother{};
  int before = 1;
  int after = 1;
  /// Of a level by the one above: 1 for a V-cycle and 2 for a W-cycle.
  int visits = 1;
  Recipe coarsest = exact;
};

/// One cycle through Galerkin's levels P^T A P. With one prolongation, it is the two-level method.
Correction multigrid(const Matrix& A, std::span<const Matrix> prolongations, const CycleOptions& options = {});
/// Bramble, Pasciak and Xu's B = S + P B_coarse P^T, which is Jacobi on the multilevel frame. By default S is D^-1.
Correction bpx(const Matrix& A, std::span<const Matrix> prolongations, const Recipe& smoother = {});

/// The mesh behind a matrix of lowest-order edge elements.
struct EdgeMesh {
  /// Edges by vertices, with -1 at an edge's tail and +1 at its head.
  Matrix gradient;
  /// All x, then all y, and in 3D all z: of the vertices, or else of the edges as vectors from tail to head.
  std::span<const double> coordinates{};
  std::span<const double> edge_vectors{};
};

struct HiptmairXuOptions {
  bool additive = false;
  /// For the matrices on the vertices. By default, a cycle of algebraic multigrid.
  Recipe solver{};
};

/// For alpha curl curl + beta, where beta may be 0 in any part. Boundary edges may be left out, or be rows that hold
/// only a diagonal, or have a penalty on it.
Correction hiptmair_xu(const Matrix& A, const EdgeMesh& mesh, const HiptmairXuOptions& options = {});

/// A correction as a command line asks for it.
struct Named {
  /// "richardson", "jacobi", "gauss-seidel", "sor", "amg" or "exact".
  std::string name;
  std::optional<double> omega{};
  std::optional<Sweep> sweep{};
  /// With "jacobi", "gauss-seidel" or "sor". Overlapping blocks make them Schwarz's methods.
  Index block = 1;
  int overlap = 0;
  std::span<const double> near_null{};
};

/// Refuses an option that the method has no use for.
Correction make_correction(const Matrix& A, const Named& named);

struct IterateOptions {
  /// Stops once |b - A u| is at most `tol` times that of the start, or at most `absolute`.
  double tol = 1e-8;
  double absolute = 0;
  int max_iterations = 1000;
  /// Conjugate gradients round B, in place of u += B (b - A u).
  bool conjugate = false;
  std::span<const double> guess{};
  Monitor monitor{};
};

struct Iteration {
  std::vector<double> u;
  bool converged = false;
  int iterations = 0;
  /// |b - A u| at the start and after each iteration.
  std::vector<double> residuals;
};

/// The textbook's iteration, to study a method: it looks at the residual alone, and reports divergence as it is.
Iteration iterate(const Correction& B, std::span<const double> b, const IterateOptions& options = {});

}  // namespace multirung::sparse
