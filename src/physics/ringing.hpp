// Whether a second-order step of the heat equation has overshot.
//
// No linear scheme of second order is free of that at every dt (Bolley and Crouzeix). Ours reverses the modes that
// decay more than 2.4 times in a step, which only a sudden change excites. The rates k1 and k2 of the two stages show
// it: a cell's rate turns round, by about as much as the largest rate anywhere. In a solution that the steps resolve,
// a rate passes through 0 only slowly.
#pragma once

#include "grid/medium.hpp"

namespace multirung {

/// One step: u + gamma k1 = first, and u + (1 - gamma) k1 + gamma k2 = second. The arrays are the team's, in natural
/// order.
struct Stages {
  double gamma;
  const double* u;
  const double* first;
  const double* second;
  /// rho / (gamma dt), which the medium's c includes. It is 0 in cells that are not free.
  const double* inertia;
};

/// A turn under `tol` times u is taken for noise.
bool rings(const Stages& stages, const Medium& medium, double tol);

}  // namespace multirung
