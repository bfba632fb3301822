// Dense matrices. Eigen's decompositions are slow to compile, so only dense.cpp sees them.
#pragma once

// On its own threads, Eigen would sum in an order that depends on their number.
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Core>
#include <multirung/analysis.hpp>

namespace multirung::analysis {

using Dense = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

constexpr double machine_epsilon = std::numeric_limits<double>::epsilon();

struct Estimate {
  double value = 0;
  double uncertainty = 0;
};

inline std::span<double> span_of(Vector& v) { return {v.data(), v.data() + v.size()}; }
inline std::span<const double> span_of(const Vector& v) { return {v.data(), v.data() + v.size()}; }
inline Vector to_vector(std::span<const double> v) { return Vector::Map(v.data(), std::ssize(v)); }

Dense to_dense(const sparse::Matrix& A);
Vector times(const sparse::Matrix& A, const Vector& x);
Vector times(const sparse::Correction& B, const Vector& r);
Dense times_columns(const sparse::Correction& B, const Dense& columns, const Monitor& monitor = {});
/// The square roots of the diagonal, with 1 in place of 0.
Vector diagonal_roots(const sparse::Matrix& A);

/// Refuses more than `dense_limit` unknowns.
void require_dense(Index unknowns, const std::string& remedy);
/// Refuses a matrix that is not symmetric, or is 0.
void require_energy(const sparse::Matrix& A);
[[noreturn]] void refuse_indefinite();

template <class Scalar>
struct Eigenpairs {
  Eigen::VectorX<Scalar> values;
  Eigen::MatrixX<Scalar> vectors;
};

enum class Wanted { values, vectors };

/// By rising value.
Eigenpairs<double> symmetric_eigenpairs(const Dense& S, Wanted wanted);
/// By falling modulus.
Eigenpairs<std::complex<double>> general_eigenpairs(const Dense& M, Wanted wanted);

/// A = F F^T, where F has full column rank. In the coordinates F^T u the energy norm is the Euclidean one, the null
/// space is gone, and B A becomes F^T B F.
struct EnergyFactor {
  explicit EnergyFactor(const sparse::Matrix& A);

  Dense factor;
  /// The relative error of an energy, as F gives it.
  double rounding;
};

/// From its two ends.
Spectrum spectrum_between(Estimate smallest, Estimate largest);
/// From all the eigenvalues of a symmetric matrix, which is itself known to the relative error `rounding`.
Spectrum spectrum_of(const Vector& eigenvalues, double rounding = 0);

}  // namespace multirung::analysis
