#pragma once

#include <multirung/corrections.hpp>

namespace multirung::sparse {

/// A forward Gauss-Seidel sweep, in an order that threads can share and that does not depend on their number.
Correction coloured_gauss_seidel(const Matrix& A);

/// Block Jacobi or SOR, over any blocks.
Correction block_jacobi(const Matrix& A, double omega, Index size, int overlap);
Correction block_sor(const Matrix& A, double omega, Sweep sweep, Index size, int overlap);

}  // namespace multirung::sparse
