#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "iterate/best_step.hpp"
#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "subspace/equations.hpp"

namespace multirung::sparse {

Iteration iterate(const Correction& B, std::span<const double> b, const IterateOptions& options) {
  const Matrix& A = B.matrix();
  require_vector(b, "b", A.rows());
  if (!options.guess.empty()) require_vector(options.guess, "guess", A.rows());
  if (!(options.tol >= 0 && options.absolute >= 0 && options.max_iterations >= 0)) {
    throw std::invalid_argument("tol, absolute and max_iterations must each be at least 0");
  }
  Iteration result{{options.guess.begin(), options.guess.end()}, false, 0, {}};
  result.u.resize(A.rows());
  Profile profile;
  const Equations equations{A, b.data(), result.u.data(), profile};
  MatrixSystem system(equations, B);
  const double start = system.recompute_residual(0).residual;
  const double goal = std::max(options.tol * start, options.absolute);

  Step step{.residual = start};
  result.residuals.push_back(start);
  while (step.residual > goal && std::isfinite(step.residual) && result.iterations < options.max_iterations) {
    if (options.monitor) options.monitor({result.iterations, step.residual / start});
    system.apply();
    const Products products = system.measure(step.pAp > 0);
    const Combination weights = options.conjugate ? best_step(products, step.pAp) : Combination{1, 0};
    if (!std::isfinite(weights.a + weights.b)) break;
    step = system.advance(weights.a, weights.b);
    if (step.residual <= goal) step.residual = system.recompute_residual(0).residual;
    result.residuals.push_back(step.residual);
    ++result.iterations;
  }
  result.residuals.back() = system.recompute_residual(0).residual;
  result.converged = result.residuals.back() <= goal && std::isfinite(start);
  return result;
}

}  // namespace multirung::sparse
