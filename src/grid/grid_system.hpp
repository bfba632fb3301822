// One solve on a grid, as an outer iteration sees it.
#pragma once

#include "grid/finest.hpp"
#include "grid/regions.hpp"
#include "iterate/profile.hpp"
#include "iterate/system.hpp"

namespace multirung {

/// A positive quantity that the exact answer minimises, and that exceeds its least by the error's e A e. It is given
/// the product of 1 - u and the residual.
using Energy = FunctionRef<double(double)>;

/// The system is divided by the medium's scale, so residuals have the units of u. The work vectors count in a further
/// unit that follows the residual down, which keeps them near 1 whatever the caller's units are.
class GridSystem final : public OpenSystem {
 public:
  /// With an energy, errors are measured in the norm of A, and against the square root of that energy.
  GridSystem(Finest& level, const SealedRegions& sealed, const RightSide& b, Iterate u, const Energy* energy,
             Profile& profile);

  /// Sets u to the fixed values and to `start` in the free cells, and r to its residual.
  TrueNorms begin(const FieldRows& start);

  TrueNorms recompute_residual(double expected) override;
  Products measure(bool with_step) override;
  Step advance(double a, double b) override;
  [[nodiscard]] OpenVectors vectors() const override { return level_.open_vectors(); }
  void negated_product() override;
  void add(double weight, const float* direction) override;
  [[nodiscard]] double unit() const override { return unit_; }

 private:
  TrueNorms residual_in_range(const FieldRows* start);
  [[nodiscard]] double energy_norm(double product) const;

  Finest& level_;
  const SealedRegions& sealed_;
  const RightSide& b_;
  Iterate u_;
  const Energy* energy_;
  Profile& profile_;
  /// |r| in the unit should be about this. Then neither r nor z, which the contrast magnifies, leaves the range of
  /// floats.
  double ideal_norm_;
  double unit_ = 1;
};

}  // namespace multirung
