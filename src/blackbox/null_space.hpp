// The null vectors of a matrix, as far as they are known.
#pragma once

#include <cstdint>
#include <multirung/solver.hpp>
#include <span>
#include <vector>

#include "blackbox/survey.hpp"
#include "direct/factorisation.hpp"

namespace multirung::sparse {

class NullSpace {
 public:
  /// Finds the sealed blocks: connected sets of unknowns whose rows all sum to 0. Their sums in the survey become 0.
  NullSpace(const Matrix& A, Survey& survey);

  /// Adds those of the vectors, which lie one after another, that A maps to 0.
  void add_if_null(const Matrix& A, std::span<const double> candidates);
  /// Adds all that remain, unless they are too many to store.
  void complete(const Factorisation& factors);

  /// Makes u orthogonal to them.
  void project(double* u) const;
  /// Does the same to a right side, or throws InconsistentError. Returns the largest imbalance that it removed.
  double balance(double* b, Imbalance imbalance) const;

  [[nodiscard]] Index blocks() const { return std::ssize(blocks_); }
  [[nodiscard]] Index dimension() const { return blocks() + std::ssize(vectors_); }
  /// How many more a factorisation has shown to exist.
  [[nodiscard]] Index unstored() const { return unstored_; }

 private:
  struct Block {
    Index first;
    Index size;
  };

  void add(std::vector<double> vector);
  void remove_means(double* u) const;

  Index size_;
  std::vector<Block> blocks_;
  /// Counted from 1, with 0 for none. It is empty if there are none.
  Buffer<std::int32_t> block_of_;
  /// Orthonormal, with no mean in any block.
  std::vector<std::vector<double>> vectors_;
  Index unstored_ = 0;
};

}  // namespace multirung::sparse
