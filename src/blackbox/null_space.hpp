// The null vectors of a matrix, as far as they are known.
#pragma once

#include <multirung/solver.hpp>
#include <span>
#include <vector>

#include "blackbox/parts.hpp"
#include "blackbox/survey.hpp"
#include "direct/factorisation.hpp"

namespace multirung::sparse {

/// Each null vector lies within one part. A layer holds one or none for each part, so that many parts cost no more.
class NullSpace {
 public:
  /// Finds the sealed parts, whose rows all sum to 0. Their sums in the survey become exactly that.
  NullSpace(const Matrix& A, Survey& survey);

  /// Adds what is null of the vectors, which lie one after another.
  void add_if_null(std::span<const double> candidates);

  /// By part, how many more null vectors there seem to be, from the unknowns that a factorisation has grounded.
  [[nodiscard]] std::vector<Index> missing(const std::vector<Index>& grounded) const;
  /// Looks for so many, by inverse iteration with the factors of a slightly shifted A.
  void search(std::vector<Index> wanted, const Factorisation& shifted, FunctionRef<void()> pause);

  /// Makes x orthogonal to the null vectors.
  void project(double* x) const;
  /// Does the same to a right side, or throws InconsistentError. Returns the largest imbalance that it removed.
  double balance(double* b, Imbalance imbalance) const;

  [[nodiscard]] Index sealed_parts() const { return sealed_parts_; }
  [[nodiscard]] Index dimension() const;

 private:
  using Layer = std::vector<double>;

  /// Projects it, and gives it length 1 in each part, or 0 if nothing is left.
  void orthonormalise(Layer& layer) const;
  /// Sets to 0 the parts that A does not map to 0. Returns how many that changed.
  Index keep_if_null(Layer& layer) const;
  void add(Layer layer);
  void project_along(const Layer& layer, double* x) const;
  /// The largest in any part. Throws if that is to be refused.
  double imbalance_along(const Layer& layer, const double* b, Imbalance imbalance) const;

  const Matrix& A_;
  Parts parts_;
  std::vector<Layer> layers_;
  /// The constants on parts that seem to have been sealed before their entries were rounded. b must balance there too.
  Layer doubtful_;
  /// By part.
  std::vector<Index> nullities_;
  Index sealed_parts_ = 0;
};

[[noreturn]] void refuse_inconsistent(const std::string& evidence);

}  // namespace multirung::sparse
