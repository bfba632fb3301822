// The two things that an outer iteration works with: a system A u = b, and a correction B that approximates A's
// inverse.
#pragma once

#include <cmath>

#include "backend/kernel.hpp"

namespace multirung {

/// 2-norms over the unknowns, from double-precision arithmetic.
struct TrueNorms {
  double residual = 0;
  double solution = 0;
  /// The size of the residual that rounding u to double precision may leave.
  double rounding = 0;
  /// The product of 1 - u and r, from which the energy of a flow between values of 1 and 0 follows.
  double drop_dot_r = 0;
};

/// Inner products of the residual r, the correction z and the last step p, in any one unit.
struct Products {
  MULTIRUNG_ANYWHERE static Products from(const Sums& sums) {
    return {sums[0], sums[1], sums[2], sums[3], std::sqrt(sums[4])};
  }

  double rz = 0;
  double zAz = 0;
  double rp = 0;
  double zAp = 0;
  double correction_norm = 0;  ///< |z|, in the units of u.
};

struct Step {
  double pAp = 0;  ///< In the unit of `Products`.
  double norm = 0;
  double residual = 0;
};

/// A system's r and z. Entries of r that stand for no unknown are 0.
struct OpenVectors {
  float* r;
  const float* z;
};

/// A symmetric system, with its iterate u and the work vectors r, z and p. The work vectors may
/// have a lower precision than u.
class System {
 public:
  virtual ~System() = default;

  /// Takes from u what lies in the null space of A, and sets r = b - A u in full precision. `expected` is roughly |r|.
  virtual TrueNorms recompute_residual(double expected) = 0;

  /// The products with p are left at 0 unless `with_step` is set.
  virtual Products measure(bool with_step) = 0;

  /// p = a z + b p;  u += p;  r -= A p.
  virtual Step advance(double a, double b) = 0;

  /// What the work vectors count in. `recompute_residual` may change it, and leaves p as it is.
  [[nodiscard]] virtual double unit() const = 0;
};

/// For an iteration that keeps earlier corrections, and does its own algebra on copies of r and z.
class OpenSystem : public System {
 public:
  [[nodiscard]] virtual OpenVectors vectors() const = 0;
  /// r = -A z
  virtual void negated_product() = 0;
  /// u += weight times a copy of a z, in the present unit.
  virtual void add(double weight, const float* direction) = 0;
};

class Correction {
 public:
  virtual ~Correction() = default;

  /// z = B r, on the vectors of the system that the correction was built for.
  virtual void apply() = 0;
};

}  // namespace multirung
