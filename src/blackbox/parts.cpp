#include "blackbox/parts.hpp"

#include <algorithm>

#include "backend/disjoint_sets.hpp"
#include "backend/memory.hpp"

namespace multirung::sparse {

Parts::Parts(const Matrix& A) {
  const Buffer<Index> to_parent(A.rows());
  const DisjointSets sets{to_parent.data()};
  for (Index i = 0; i < A.rows(); ++i) {
    const Matrix::Row row = A.row(i);
    for (Index k = 0; k < row.size && row.columns[k] < i; ++k) {
      if (row.values[k] != 0) sets.join(row.columns[k], i);
    }
  }
  Index latest_first = -1;
  for (std::int32_t i = 0; i < A.rows(); ++i) {
    const Index first = sets.find(i);
    if (first != latest_first) runs_.push_back({i, i, first == i ? count_++ : static_cast<std::int32_t>(of(first))});
    ++runs_.back().end;
    latest_first = first;
  }
}

Index Parts::of(Index unknown) const {
  return std::ranges::partition_point(runs_, [=](const Run& run) { return run.end <= unknown; })->part;
}

Index Parts::first_of(Index part) const {
  return std::ranges::find_if(runs_, [=](const Run& run) { return run.part == part; })->begin;
}

}  // namespace multirung::sparse
