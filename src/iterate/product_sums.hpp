// The inner products that choose a step, gathered a vector at a time.
#pragma once

#include "backend/lanes.hpp"

namespace multirung::inline MULTIRUNG_ISA {

class ProductSums {
 public:
  MULTIRUNG_KERNEL void add(Floats r, Floats z, Floats Az, Floats p) {
    rz_ += r * z;
    zAz_ += z * Az;
    rp_ += r * p;
    zAp_ += Az * p;
    zz_ += z * z;
  }

  /// For `Products::from`.
  [[nodiscard]] MULTIRUNG_KERNEL Sums totals() const {
    return {total(rz_), total(zAz_), total(rp_), total(zAp_), total(zz_)};
  }

 private:
  Floats rz_{};
  Floats zAz_{};
  Floats rp_{};
  Floats zAp_{};
  Floats zz_{};
};

}  // namespace multirung::inline MULTIRUNG_ISA
