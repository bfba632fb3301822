// The outermost eigenvalues of an operator that can only be applied, by Krylov's methods in the energy product of A.
#pragma once

#include <multirung/sparse.hpp>

#include "analysis/dense.hpp"
#include "backend/function_ref.hpp"

namespace multirung::analysis {

/// A vector, and A times it.
struct Loaded {
  [[nodiscard]] double norm() const { return std::sqrt(std::max(v.dot(load), 0.0)); }

  Vector v;
  Vector load;
};

/// The vectors modulo the null space of A, with the product u^T A v.
class EnergySpace {
 public:
  EnergySpace(const sparse::Matrix& A, Monitor monitor);

  [[nodiscard]] Loaded loaded(Vector v) const;
  /// Returns the norm that x had.
  double normalise(Loaded& x);
  /// The relative error of the products of all that was normalised. It grows with the condition of A.
  [[nodiscard]] double rounding() const { return rounding_; }
  /// White noise of unit norm. Its modes have shares that go with their energy.
  Loaded noise(std::uint64_t seed);
  /// Of unit norm, with a fair share of the modes of least energy too, which a nearly singular A would hide.
  Loaded start();
  /// A Krylov recurrence cannot see the null space, and lets that part of its vectors grow until it drowns the rest.
  [[nodiscard]] bool is_drowning(const Loaded& x) const;
  void drop_null_part(Loaded& x);
  /// The least-squares solution of least norm.
  Vector solve(const Vector& b);

 private:
  /// v^T D v, of which the energy is what cancellation leaves.
  [[nodiscard]] double bulk(const Vector& v) const { return v.cwiseProduct(roots_).squaredNorm(); }

  sparse::Matrix matrix_;
  Monitor monitor_;
  Vector roots_;
  double most_bulk_ = 1e6;
  double rounding_ = 1e-12;
  std::optional<sparse::Solver> solver_;
};

using Operator = FunctionRef<Vector(const Loaded&)>;

/// Lanczos's method, for a self-adjoint operator. It keeps three vectors. `accuracy` gives the relative
/// uncertainty of the figures that are wanted, which is held against the tolerance.
Spectrum lanczos(EnergySpace& space, Operator apply, FunctionRef<double(const Spectrum&)> accuracy,
                 const Options& options);

struct Dominant {
  std::complex<double> value;
  double uncertainty = 0;
  int steps = 0;
};

/// Arnoldi's method with thick restarts, for the eigenvalue of largest modulus. The tolerance is relative to the
/// distance of that modulus from 0 or 1.
Dominant arnoldi(EnergySpace& space, Operator apply, const Options& options);

}  // namespace multirung::analysis
