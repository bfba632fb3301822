// The outer iteration for systems that are not definite.
#pragma once

#include <multirung/solver.hpp>

#include "iterate/directions.hpp"
#include "iterate/stopping.hpp"

namespace multirung {

struct Indefinite {
  Directions directions;
  /// By how much the correction can fall short of the error, in the modes nearest to resonance.
  double shortfall = 1;
};

/// As `conjugate_gradient`.
Report minimal_residual(OpenSystem& system, Correction& correction, Indefinite& room, const TrueNorms& start,
                        const Goal& goal, int max_iterations, const Monitor& monitor, Report report);

}  // namespace multirung
