#include "multigrid/graph_level.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "grid/passes.hpp"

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

GraphLevel::GraphLevel(const Network& network, const Team& team)
    : A_(network, team),
      algebra_{team, A_.size()},
      storage_(team.allocate_once<float>(3 * A_.size())),
      exchange_(team.allocate_once<float>(A_.size() + 1)),
      measured_(team.allocate_once<Sums>(2)) {}

const Buffer<float>& GraphLevel::connect(Aggregation& below) {
  A_.rename(below.members.items, team());
  has_below_ = true;
  return exchange_;
}

double GraphLevel::factorise(const Network& network, FunctionRef<void()> pause) {
  const sparse::Matrix A = assemble(network, team().size());
  const sparse::Factorisation& factors = factors_.emplace(A, sparse::Elimination::plan(A), pause);
  on_host_ = Buffer<float>(A_.size());
  host_row_of_ = team().fetch(A_.row_of);
  in_double_ = Buffer<double>(A.rows() + factors.room());
  if (factors.negative_pivots() > 0) return infinite<double>;
  double* values = in_double_.data();
  for (Index node = 0; node < A.rows(); ++node) values[node] = std::max(-network.nodes[node].mass, 0.0F);
  factors.solve(values, values, values + A.rows());
  return std::accumulate(values, values + A.rows(), 0.0, [](double most, double gain) { return std::max(most, gain); });
}

void GraphLevel::solve_directly() {
  const Index nodes = A_.row_of.size();
  double* values = in_double_.data();
  team().copy(vectors().f, A_.size(), on_host_.data());
  for (Index node = 0; node < nodes; ++node) values[node] = on_host_[host_row_of_[node]];
  factors_->solve(values, values, values + nodes);
  for (Index node = 0; node < nodes; ++node) on_host_[host_row_of_[node]] = static_cast<float>(values[node]);
  team().copy(on_host_.data(), A_.size(), vectors().u);
}

void GraphLevel::descend(const LevelWeights& weights) {
  if (factors_) return solve_directly();
  passes().start(team(), A_, vectors(), weights.before[0]);
  for (Index turn = 1; turn < std::ssize(weights.before) * A_.colours(); ++turn) {
    passes().relax(team(), A_, vectors(), weights.before[turn / A_.colours()], turn % A_.colours());
  }
  if (has_below_) passes().residual(team(), A_, vectors(), exchange_.data());
}

void GraphLevel::ascend(const LevelWeights& weights) {
  if (factors_) return;
  if (has_below_) algebra_.combine(weights.correction, exchange_.data(), 1, vectors().u);
  for (const float omega : weights.after) {
    for (Index turn = 0; turn < A_.colours(); ++turn) {
      passes().relax(team(), A_, vectors(), omega, weights.mirrored ? A_.colours() - 1 - turn : turn);
    }
  }
}

const Sums* GraphLevel::measure_into(int slot, float* z, const float* p) const {
  passes().measure(team(), A_, {vectors().f, z}, p, exchange_.data(), measured_.data() + slot);
  return measured_.data();
}

LevelInfo GraphLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + (factors_ ? factors_->bytes() : 0);
  return {factors_ ? "direct" : "graph", {}, A_.row_of.size(), 1, bytes};
}

CoarseGraphLevel::CoarseGraphLevel(const Aggregation& aggregation, const Buffer<float>& above, int repeats,
                                   const Team& team)
    : GraphLevel(aggregation.network, team),
      repeats_(repeats),
      members_(graph().by_row(aggregation.members, static_cast<std::int32_t>(above.size() - 1), team)),
      above_(above) {}

void CoarseGraphLevel::enter() { passes().gather_sums(team(), members_, above_.data(), vectors().f); }

void CoarseGraphLevel::take_step(const LevelWeights& weights, int repeat) {
  if (!takes_steps()) return leave(vectors().u);
  const bool is_first = repeat == 0;
  const bool is_last = repeat + 1 == repeats_;
  if (weights.is_linear) return take_fixed_step(is_first, is_last);
  const Sums* measured = measure_into(repeat, vectors().u, is_first ? nullptr : step());
  passes().take_step(team(), graph(), {measured, is_first, is_last, vectors(), product(), step()});
  if (is_last) leave(step());
}

// Let the correction from below be at most the inverse of its level's A. Then the eigenvalues t of this level's cycle
// times A are at most 1 / coupling, which is under 2. Two whole steps make them 1 - (1 - t)^2, and a single short one
// makes them coupling t. Both lie in (0, 1], so the same holds one level up, and the whole cycle is definite.
void CoarseGraphLevel::take_fixed_step(bool is_first, bool is_last) const {
  const float length = repeats_ == 1 && has_below() ? coupling : 1;
  on_vectors().combine(length, vectors().u, is_first ? 0 : 1, step());
  if (is_last) return leave(step());
  passes().residual(team(), graph(), vectors(), vectors().f);
}

void CoarseGraphLevel::leave(const float* correction) const {
  team().clear(above_.data(), above_.size());  // What belongs to no node gets no correction.
  passes().scatter(team(), members_, correction, above_);
}

Products FinestGraphLevel::products(bool with_step) const {
  Sums sums{};
  team().copy(measure_into(0, vectors().u, with_step ? step() : nullptr), 1, &sums);
  return Products::from(sums);
}

Step FinestGraphLevel::step_residual(float a, float b) const {
  on_vectors().combine(a, vectors().u, b, step());
  const Sums sums = passes().subtract_product(team(), graph(), step(), vectors().f);
  return {sums[0], std::sqrt(sums[1]), std::sqrt(sums[2])};
}

PackedLevel::PackedLevel(Packing packing, const Network& network)
    : FinestGraphLevel(network, packing.traversal().team()), packing_(std::move(packing)) {}

TrueNorms PackedLevel::true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) {
  return dispatch<GridPasses>(team()).true_residual(packing_.traversal(), b, {start}, u, unit,
                                                    {vectors().f, packing_.places(graph().row_of.data())});
}

void PackedLevel::add(double weight, const float* direction, Iterate u) {
  packing_.add(graph().row_of.data(), weight, direction, u);
}

void PackedLevel::negated_product() {
  measure_into(0, vectors().u, nullptr);
  algebra().combine(-1, product(), 0, vectors().f);
}

Step PackedLevel::advance(float a, float b, Iterate u, double unit) {
  const Step taken = step_residual(a, b);
  add(unit, step(), u);
  return taken;
}

}  // namespace multirung
