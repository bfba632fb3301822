// The colours of a heat map.
#pragma once

#include "io/array.hpp"

namespace multirung::io {

/// From deep blue at 0, through magenta and orange, to pale yellow at 1. Equal steps look equally large in lightness,
/// so the order survives grey print and colour blindness. No colour of it is grey.
Colour heat_colour(double position);

/// `share` of the way from one opaque colour to another.
Colour blend(Colour from, Colour to, double share);

}  // namespace multirung::io
