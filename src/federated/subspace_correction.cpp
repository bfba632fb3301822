// Subspace correction for a convex F: w_i = argmin F(u + w) over each subspace V_i.
#include "federated/methods.hpp"
#include "federated/quasi_newton.hpp"
#include "federated/refuse.hpp"

namespace multirung::federated {
namespace {

Vector times(const sparse::Matrix& A, const Vector& x) {
  const std::vector<double> product = A * std::span<const double>(x.data(), x.size());
  return Vector::Map(product.data(), A.rows());
}

class ConvexSubspace {
 public:
  ConvexSubspace(const sparse::Matrix& basis, const Vector& scales)
      : basis_(basis), restriction_(basis.transposed()), diagonal_(Vector::Constant(basis.columns(), 1e-300)) {
    for (Index i = 0; i < basis.rows(); ++i) {
      const sparse::Matrix::Row row = basis.row(i);
      for (Index k = 0; k < row.size; ++k) diagonal_[row.columns[k]] += scales[i] * row.values[k] * row.values[k];
    }
  }

  /// u + w_i, with F and its whole gradient there. Each evaluation on the way is a round.
  Point corrected(Run& run, const Point& u) {
    constexpr int most_steps = 100;
    constexpr double reduction = 1e-4;
    Point trial;
    const auto evaluate = [&](Point& w) {
      trial.x = u.x + times(basis_, w.x);
      w.value = trial.value = run.evaluate(trial.x, trial.gradient);
      w.gradient = times(restriction_, trial.gradient);
    };
    const auto precondition = [&](Vector& v) { v.array() /= diagonal_.array(); };
    Point w{Vector::Zero(basis_.columns()), times(restriction_, u.gradient), u.value};
    Point best = u;
    const double enough = reduction * w.gradient.norm();
    for (int step = 0; step < most_steps && w.gradient.norm() > enough; ++step) {
      if (!newton_.step(w, evaluate, precondition, true)) break;
      best = trial;
    }
    return best;
  }

 private:
  sparse::Matrix basis_;
  sparse::Matrix restriction_;
  Vector diagonal_;
  QuasiNewton newton_;
};

std::vector<ConvexSubspace> subspaces_of(const Run& run) {
  std::vector<ConvexSubspace> subspaces;
  for (const sparse::Matrix& basis : run.options().subspaces) {
    if (basis.rows() != run.size()) refuse("a subspace has ", basis.rows(), " rows, and theta has ", run.size());
    subspaces.emplace_back(basis, run.scales());
  }
  const Index blocks = subspaces.empty() ? std::min<Index>(run.options().blocks, run.size()) : 0;
  for (Index block = 0; block < blocks; ++block) {
    std::vector<sparse::Entry> ones;
    for (Index i = run.size() * block / blocks; i < run.size() * (block + 1) / blocks; ++i) {
      ones.push_back({i, std::ssize(ones), 1});
    }
    subspaces.emplace_back(sparse::Matrix(run.size(), std::ssize(ones), ones, 1), run.scales());
  }
  return subspaces;
}

/// Measures each iterate, and lets `sweep` make the next.
void iterate_sweeps(Run& run, FunctionRef<Vector(const Point&)> sweep) {
  Vector theta = run.problem().start;
  for (run.measure(theta); run.goes_on(); run.measure(theta)) theta = sweep({theta, run.gradient(), run.objective()});
}

}  // namespace

void successive_subspace_correction(Run& run) {
  std::vector<ConvexSubspace> subspaces = subspaces_of(run);
  iterate_sweeps(run, [&](const Point& start) {
    Point u = start;
    for (ConvexSubspace& subspace : subspaces) u = subspace.corrected(run, u);
    return u.x;
  });
}

void parallel_subspace_correction(Run& run) {
  std::vector<ConvexSubspace> subspaces = subspaces_of(run);
  // With tau <= 1 / J the next iterate is a convex combination of u and the u + w_i, so F cannot rise.
  const double tau = run.options().step.value_or(1 / static_cast<double>(subspaces.size()));
  iterate_sweeps(run, [&](const Point& u) {
    Vector next = u.x;
    for (ConvexSubspace& subspace : subspaces) next += tau * (subspace.corrected(run, u).x - u.x);
    return next;
  });
}

}  // namespace multirung::federated
