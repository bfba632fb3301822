// The connected parts of a matrix's graph.
#pragma once

#include <cstdint>
#include <multirung/matrix.hpp>
#include <vector>

namespace multirung::sparse {

class Parts {
 public:
  explicit Parts(const Matrix& A);

  [[nodiscard]] Index count() const { return count_; }
  /// They are numbered in the order of their first unknowns.
  [[nodiscard]] Index of(Index unknown) const;
  [[nodiscard]] Index first_of(Index part) const;

  /// Calls `visit(unknown, part)` for each unknown.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Run& run : runs_) {
      for (Index i = run.begin; i < run.end; ++i) visit(i, run.part);
    }
  }

  /// For each part, the sum of `term(unknown)`.
  template <class Term>
  [[nodiscard]] std::vector<double> sums(const Term& term) const {
    std::vector<double> result(count_);
    for (const Run& run : runs_) {
      double sum = 0;
      for (Index i = run.begin; i < run.end; ++i) sum += term(i);
      result[run.part] += sum;
    }
    return result;
  }

 private:
  /// Consecutive unknowns of one part.
  struct Run {
    std::int32_t begin;
    std::int32_t end;
    std::int32_t part;
  };

  std::vector<Run> runs_;
  std::int32_t count_ = 0;
};

}  // namespace multirung::sparse
