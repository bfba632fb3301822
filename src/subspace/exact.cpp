#include "subspace/exact.hpp"

#include "matrix/messages.hpp"

namespace multirung::sparse {

Correction exact(const Matrix& A) {
  require_square(A);
  return make<Exact>(A, Factorisation(A, Elimination::plan(A), [] {}));
}

}  // namespace multirung::sparse
