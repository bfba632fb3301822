// The fluxes of an answer, from the same conductances as the solve.
#pragma once

#include <multirung/flux.hpp>

#include "grid/medium.hpp"

namespace multirung {

Flux flux_of(const Medium& medium, const Field& u, const Team& team);

}  // namespace multirung
