// Times that are the same but for rounding.
#pragma once

#include <cmath>
#include <limits>

namespace multirung {

/// What a few operations on a time can lose.
inline double rounding_of(double time) { return 4 * std::numeric_limits<double>::epsilon() * std::abs(time); }

/// Near `time`, in a run with steps of dt, times that differ by less are the same.
inline double slack_at(double time, double dt) { return 1e-9 * dt + rounding_of(time); }

}  // namespace multirung
