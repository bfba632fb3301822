// How near an indefinite problem is to having no answer.
#pragma once

#include <string>

#include "grid/regions.hpp"
#include "iterate/minimal_residual.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {

struct Probe {
  bool succeeded = true;
  /// Roughly the share by which c is off the nearest resonance.
  double detuning = 1;
};

/// Solves for a source of noise, which excites every mode; a caller's source may miss the one that resonates. Sets the
/// room's shortfall.
Probe probe_resonance(const Medium& medium, const SealedRegions& sealed, const Hierarchy& hierarchy, Indefinite& room,
                      int most_iterations, const Monitor& monitor);

/// Throws std::invalid_argument at resonance, and is empty if that is far.
std::string resonance_warning(const Probe& probe, const Waves& waves);

}  // namespace multirung
