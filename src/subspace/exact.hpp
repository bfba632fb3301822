// The correction that is A's inverse.
#pragma once

#include "direct/factorisation.hpp"
#include "subspace/method.hpp"

namespace multirung::sparse {

class Exact final : public Correction::Method {
 public:
  Exact(const Matrix& matrix, Factorisation made) : Method(matrix, true, made.room()), factors(std::move(made)) {}

  void apply(const double* r, double* z, Use use) const override { factors.solve(r, z, use.room); }

  const Factorisation factors;
};

}  // namespace multirung::sparse
