// How near an indefinite problem is to having no answer.
#pragma once

#include <string>

#include "grid/regions.hpp"
#include "iterate/minimal_residual.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {

/// Solves for a source of noise, which excites every mode; a caller's source may miss the one that resonates. Sets the
/// room's shortfall, and returns a warning if there is one. Throws std::invalid_argument at resonance.
std::string probe_resonance(const Medium& medium, const SealedRegions& sealed, const Hierarchy& hierarchy,
                            Indefinite& room, const Monitor& monitor);

}  // namespace multirung
