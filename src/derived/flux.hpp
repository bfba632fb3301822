// The fluxes of an answer, from the same conductances as the solve.
#pragma once

#include <multirung/flux.hpp>

#include "grid/medium.hpp"

namespace multirung {

/// They are worked out on the host.
Flux flux_of(const Medium& anywhere, const Field& u);

}  // namespace multirung
