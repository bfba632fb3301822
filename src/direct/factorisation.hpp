// A = L D L^T for a symmetric matrix, by the multifrontal method.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/function_ref.hpp"
#include "backend/memory.hpp"
#include "direct/elimination.hpp"

namespace multirung::sparse {

/// It does not pivot. A pivot that vanishes is replaced by its unknown's diagonal entry, which grounds that unknown: a
/// semi-definite system that has a solution is then solved exactly.
class Factorisation {
 public:
  /// `pause` is called often, and may throw. So does this, if the factors cannot fit in memory.
  /// The diagonal is multiplied by 1 + `shift`.
  Factorisation(const Matrix& A, Elimination plan, FunctionRef<void()> pause, double shift = 0);

  /// The number of values that `solve` works in.
  [[nodiscard]] Index room() const { return std::ssize(plan_.order) + largest_front_; }
  /// f and u may be one array.
  void solve(const double* f, double* u, double* room) const;

  /// By Sylvester's law, the number of negative eigenvalues.
  [[nodiscard]] Index negative_pivots() const { return negative_pivots_; }
  /// An unknown whose pivot shows, beyond doubt, that A is indefinite.
  [[nodiscard]] std::optional<Index> indefinite_at() const { return indefinite_at_; }
  /// There is one for each null vector, and perhaps more if the unknowns before it were nearly dependent.
  [[nodiscard]] const std::vector<Index>& grounded() const { return grounded_; }
  [[nodiscard]] Index bytes() const;

 private:
  class Builder;

  Elimination plan_;
  /// Front by front, with D on the diagonal.
  Buffer<double> columns_;
  Index largest_front_ = 0;
  Index negative_pivots_ = 0;
  std::optional<Index> indefinite_at_;
  std::vector<Index> grounded_;
};

/// Whether the process can have the memory.
bool can_factorise(const Elimination& plan);

}  // namespace multirung::sparse
