// The step of flexible conjugate gradients.
#pragma once

#include "iterate/system.hpp"

namespace multirung {

struct Combination {
  double a;
  double b;
};

/// The step a z + b p that lowers the energy most. No symmetry of B is assumed, nor that r is orthogonal to p, so the
/// energy falls whatever the correction does and however often the residual is replaced.
MULTIRUNG_ANYWHERE inline Combination best_step(const Products& products, double pAp) {
  const auto& [rz, zAz, rp, zAp, correction_norm] = products;
  const double overlap = pAp > 0 ? zAp / pAp : 0;
  const double new_energy = zAz - overlap * zAp;
  // If z is nearly p again, the difference above is rounding noise.
  if (pAp <= 0 || new_energy < 1e-4 * zAz) return {rz / zAz, 0};
  const double a = (rz - overlap * rp) / new_energy;
  return {a, rp / pAp - a * overlap};
}

}  // namespace multirung
