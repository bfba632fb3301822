#pragma once

#include <multirung/corrections.hpp>

namespace multirung::sparse {

/// `on_subspace`, with a `lift` as `galerkin` takes it. Where the subspace holds null vectors of A, that keeps rounding
/// errors from deciding how far the solver magnifies them.
Correction on_basis(const Matrix& A, const Matrix& basis, const Recipe& solver, double lift);

}  // namespace multirung::sparse
