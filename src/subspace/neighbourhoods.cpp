#include "subspace/neighbourhoods.hpp"

#include <algorithm>

namespace multirung::sparse {

Neighbourhoods::Neighbourhoods(const Matrix& strength, double share) : of_node(strength.rows(), none) {
  const Index nodes = strength.rows();
  std::vector<double> strongest(nodes);
  for (Index node = 0; node < nodes; ++node) {
    const Matrix::Row ties = strength.row(node);
    if (ties.size > 0) strongest[node] = *std::max_element(ties.values, ties.values + ties.size);
  }

  std::vector<std::int32_t> members;
  for (Index root = 0; root < nodes; ++root) {
    const Matrix::Row ties = strength.row(root);
    bool is_free = of_node[root] == none;
    members.clear();
    for (Index k = 0; k < ties.size && is_free; ++k) {
      const std::int32_t other = ties.columns[k];
      if (ties.values[k] < share * std::max(strongest[root], strongest[other])) continue;
      is_free = of_node[other] == none;
      members.push_back(other);
    }
    if (!is_free || members.empty()) continue;
    for (const std::int32_t member : members) of_node[member] = count;
    of_node[root] = count++;
  }

  // A node that is left over joins the neighbourhood that it has its strongest tie to, so that none grows a tail.
  const std::vector<std::int32_t> first_round = of_node;
  std::vector<Index> lonely;
  for (Index node = 0; node < nodes; ++node) {
    if (first_round[node] != none) continue;
    const Matrix::Row ties = strength.row(node);
    double best = share * strongest[node];
    for (Index k = 0; k < ties.size; ++k) {
      if (ties.values[k] < best || first_round[ties.columns[k]] == none) continue;
      best = ties.values[k];
      of_node[node] = first_round[ties.columns[k]];
    }
    if (of_node[node] == none && ties.size > 0) lonely.push_back(node);
  }
  for (const Index node : lonely) {
    const Matrix::Row ties = strength.row(node);
    const std::int32_t other = ties.columns[std::max_element(ties.values, ties.values + ties.size) - ties.values];
    if (of_node[node] != none) continue;
    if (of_node[other] == none) of_node[other] = count++;
    of_node[node] = of_node[other];
  }
}

}  // namespace multirung::sparse
