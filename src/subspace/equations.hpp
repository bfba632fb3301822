// A u = b for a matrix, as the outer iterations see it.
#pragma once

#include <functional>
#include <multirung/corrections.hpp>

#include "backend/memory.hpp"
#include "iterate/profile.hpp"
#include "iterate/system.hpp"

namespace multirung::sparse {

struct Equations {
  /// Projects u, and sets r = b - A u. Plain sums would leave errors in r that an ill-conditioned A magnifies past any
  /// tolerance, so they are kept in twice the precision.
  TrueNorms residual(double* r) const;

  const Matrix& A;
  const double* b;
  double* u;
  Profile& profile;
  /// Given for a network, where it is as good and quicker to sum over the differences u_j - u_i.
  const double* row_sums = nullptr;
  /// Takes from u what lies in the null space.
  std::function<void(double*)> project{};
  /// Throws if it is shown a direction of negative energy. It is given that energy and a bound on the direction's norm.
  std::function<void(double, double)> judge{};
  /// Set if A may have null vectors that `project` misses. Once the residual is this small, a step along one is no sign
  /// of an error, and is not taken.
  double settled_residual = 0;
};

/// Shows the judge the correction z and its part that is conjugate to the last step, if their energies are negative.
/// `unit` turns the products' energies into those of A.
void watch_curvature(const Equations& equations, const Products& products, const Step& last, double unit);

/// The system in double precision, with its correction.
class MatrixSystem final : public System, public multirung::Correction {
 public:
  MatrixSystem(const Equations& equations, const sparse::Correction& B);

  TrueNorms recompute_residual(double expected) override;
  Products measure(bool with_step) override;
  Step advance(double a, double b) override;
  [[nodiscard]] double unit() const override { return 1; }
  void apply() override;

 private:
  [[nodiscard]] bool next_step_is_null(const Products& products) const;

  const Equations& equations_;
  const sparse::Correction& B_;
  Buffer<double> r_;
  Buffer<double> z_;
  Buffer<double> Az_;
  Buffer<double> p_;
  Buffer<double> Ap_;
  Step last_;
};

}  // namespace multirung::sparse
