#include "subspace/neighbourhoods.hpp"

#include <algorithm>

namespace multirung::sparse {
namespace {

Index strongest_tie(const Matrix::Row& ties) {
  return std::max_element(ties.values, ties.values + ties.size) - ties.values;
}

}  // namespace

Neighbourhoods::Neighbourhoods(const Matrix& strength, double share) : of_node(strength.rows(), none) {
  std::vector<double> least_strong(strength.rows());
  for (Index node = 0; node < strength.rows(); ++node) {
    const Matrix::Row ties = strength.row(node);
    if (ties.size > 0) least_strong[node] = share * ties.values[strongest_tie(ties)];
  }
  take_free_neighbourhoods(strength, least_strong);
  join_neighbourhoods(strength, least_strong);
  pair_the_rest(strength);
}

void Neighbourhoods::take_free_neighbourhoods(const Matrix& strength, const std::vector<double>& least_strong) {
  std::vector<std::int32_t> members;
  for (Index root = 0; root < strength.rows(); ++root) {
    const Matrix::Row ties = strength.row(root);
    bool is_free = of_node[root] == none;
    members.clear();
    for (Index k = 0; k < ties.size && is_free; ++k) {
      const std::int32_t other = ties.columns[k];
      if (ties.values[k] < std::max(least_strong[root], least_strong[other])) continue;
      is_free = of_node[other] == none;
      members.push_back(other);
    }
    if (!is_free || members.empty()) continue;
    for (const std::int32_t member : members) of_node[member] = count;
    of_node[root] = count++;
  }
}

void Neighbourhoods::join_neighbourhoods(const Matrix& strength, const std::vector<double>& least_strong) {
  // Only ties to the first members count, so that no aggregate grows a tail.
  const std::vector<std::int32_t> at_first = of_node;
  for (Index node = 0; node < strength.rows(); ++node) {
    if (at_first[node] != none) continue;
    const Matrix::Row ties = strength.row(node);
    double best = least_strong[node];
    for (Index k = 0; k < ties.size; ++k) {
      if (ties.values[k] < best || at_first[ties.columns[k]] == none) continue;
      best = ties.values[k];
      of_node[node] = at_first[ties.columns[k]];
    }
  }
}

void Neighbourhoods::pair_the_rest(const Matrix& strength) {
  for (Index node = 0; node < strength.rows(); ++node) {
    const Matrix::Row ties = strength.row(node);
    if (of_node[node] != none || ties.size == 0) continue;
    const std::int32_t other = ties.columns[strongest_tie(ties)];
    if (of_node[other] == none) of_node[other] = count++;
    of_node[node] = of_node[other];
  }
}

}  // namespace multirung::sparse
