// Ways to turn corrections z into steps p = a z + b p.
#pragma once

#include <vector>

#include "iterate/system.hpp"

namespace multirung {

class Recurrence {
 public:
  virtual ~Recurrence() = default;

  /// Takes one step, from the correction that the system holds.
  virtual Step step(System& system) = 0;
};

/// p = z.
class Plain final : public Recurrence {
 public:
  Step step(System& system) override { return system.advance(1, 0); }
};

/// Chebyshev's semi-iteration, for a B A whose eigenvalues lie in [least, most].
class Chebyshev final : public Recurrence {
 public:
  Chebyshev(double least, double most) : centre_((most + least) / 2), radius_((most - least) / 2) {}
  Step step(System& system) override;

 private:
  double centre_;
  double radius_;
  double ratio_ = 0;  ///< Of the last two polynomials' values at 0.
  double unit_ = 0;
};

/// Conjugate gradients. For a fixed symmetric B they are also Lanczos's process.
class Conjugate final : public Recurrence {
 public:
  Step step(System& system) override;

  /// The least Ritz value so far, which falls towards the least eigenvalue of B A that the residual holds.
  [[nodiscard]] double least_eigenvalue() const;

 private:
  Step last_;
  double last_a_ = 0;
  double last_rz_ = 0;
  double last_unit_ = 0;
  /// Lanczos's tridiagonal matrix, with the squares of the entries before its diagonal.
  std::vector<double> diagonal_;
  std::vector<double> squares_;
};

}  // namespace multirung
