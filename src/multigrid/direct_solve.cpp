#include "multigrid/direct_solve.hpp"

#include <algorithm>

#include "graph/ghosts.hpp"

namespace multirung {
namespace {

/// A link's two ends may have been summed in different orders. The later end takes the earlier one's value, so that the
/// matrix is symmetric, and its rows sum to their ground.
sparse::Matrix assemble(const Network& network, int threads) {
  std::vector<sparse::Entry> entries;
  for (Index i = 0; i < network.size(); ++i) {
    const Node& node = network.nodes[i];
    entries.push_back({i, i, double{node.wall} + node.mass});
    for (const auto [j, g] : node.links()) {
      if (j > i) entries.insert(entries.end(), {{i, i, g}, {j, j, g}, {i, j, -g}, {j, i, -g}});
    }
  }
  return {network.size(), network.size(), entries, threads};
}

}  // namespace

DirectSolve::DirectSolve(const Network& network, const Graph& A, const Team& team, FunctionRef<void()> pause)
    : team_(team), row_of_(team.fetch(A.row_of)), by_row_(A.size()), by_node_(network.size()) {
  if (!team.ranks().are_several()) {
    factorise(network, pause);
    return;
  }
  Gathered all = gather(network, 0, team.ranks());
  gathered_ = Buffer<double>(all.network.size());
  to_gathered_ = std::move(all.to_nodes);
  factorise(all.network, pause);
}

void DirectSolve::factorise(const Network& network, FunctionRef<void()> pause) {
  if (network.size() > 0) {
    const sparse::Matrix A = assemble(network, team_.size());
    const sparse::Factorisation& factors = factors_.emplace(A, sparse::Elimination::plan(A), pause);
    room_ = Buffer<double>(factors.room());
    std::vector<double> values(A.rows());
    for (Index node = 0; node < A.rows(); ++node) values[node] = std::max(-network.nodes[node].mass, 0.0F);
    solve_in_place(values.data());
    for (const double value : values) gain_ = std::max(gain_, value);
    if (factors.negative_pivots() > 0) gain_ = infinite<double>;
  }
  gain_ = team_.ranks().most(gain_);
}

void DirectSolve::solve_in_place(double* values) const {
  if (factors_) factors_->solve(values, values, room_.data());
}

void DirectSolve::solve(LevelVectors vectors) const {
  team_.copy(vectors.f, by_row_.size(), by_row_.data());
  for (Index node = 0; node < by_node_.size(); ++node) by_node_[node] = by_row_[row_of_[node]];
  std::fill_n(gathered_.data(), gathered_.size(), 0);
  to_gathered_.add_back(by_node_.data(), gathered_.data());
  solve_in_place(team_.ranks().are_several() ? gathered_.data() : by_node_.data());
  to_gathered_.fetch(gathered_.data(), by_node_.data());
  for (Index node = 0; node < by_node_.size(); ++node) by_row_[row_of_[node]] = static_cast<float>(by_node_[node]);
  team_.copy(by_row_.data(), by_row_.size(), vectors.u);
}

}  // namespace multirung
