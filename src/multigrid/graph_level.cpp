#include "multigrid/graph_level.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "grid/passes.hpp"
#include "iterate/best_step.hpp"

namespace multirung {
namespace {

constexpr Index cells_per_slice = 4 * vector_width;  ///< For sharing out work.

const GraphPasses& passes() { return dispatch<GraphPasses>(); }

}  // namespace

GraphLevel::GraphLevel(const Network& network, const Team& team)
    : team_(team), A_(network, team), storage_(3 * A_.size()), exchange_(A_.size() + 1) {}

const Buffer<float>& GraphLevel::connect(Aggregation& below) {
  team_.share(below.members.size(), 1, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) below.members[i] = A_.row_of[below.members[i]];
  });
  has_below_ = true;
  return exchange_;
}

double GraphLevel::factorise(const Network& network, FunctionRef<void()> pause) {
  if (factors_.emplace(network, team_, pause).negative_pivots() > 0) return std::numeric_limits<double>::infinity();
  const auto [f, u] = vectors();
  for (Index node = 0; node < network.size(); ++node) f[A_.row_of[node]] = std::max(-network.nodes[node].mass, 0.0F);
  descend({});
  return std::accumulate(u, u + A_.size(), 0.0F, [](float most, float gain) { return std::max(most, gain); });
}

void GraphLevel::for_slices(FunctionRef<void(Index, Index)> job) const {
  team_.share(A_.slices(), cells_per_slice, job);
}

void GraphLevel::relax(Index colour, float omega) const {
  const Index first = A_.first_slice[colour];
  team_.share(A_.first_slice[colour + 1] - first, cells_per_slice,
              [&](Index begin, Index end) { passes().relax(A_, vectors(), omega, first + begin, first + end); });
}

double GraphLevel::combine(double a, const float* x, double b, float* y) const {
  return team_.sum(A_.slices(), vector_width, [&](Index begin, Index end) {
    return Sums{passes().combine(static_cast<float>(a), x, static_cast<float>(b), y, begin, end)};
  })[0];
}

Products GraphLevel::products(float* z, const float* p) const {
  return Products::from(team_.sum(A_.slices(), cells_per_slice, [&](Index begin, Index end) {
    return passes().measure(A_, {vectors().f, z}, p, exchange_.data(), begin, end);
  }));
}

void GraphLevel::descend(const LevelWeights& weights) {
  if (factors_) return factors_->solve(A_.row_of.data(), vectors().f, vectors().u);
  for_slices([&](Index begin, Index end) { passes().start(A_, vectors(), weights.before[0], begin, end); });
  for (Index turn = 1; turn < std::ssize(weights.before) * A_.colours(); ++turn) {
    relax(turn % A_.colours(), weights.before[turn / A_.colours()]);
  }
  if (!has_below_) return;
  for_slices([&](Index begin, Index end) { passes().residual(A_, vectors(), exchange_.data(), begin, end); });
}

void GraphLevel::ascend(const LevelWeights& weights) {
  if (factors_) return;
  if (has_below_) combine(weights.correction, exchange_.data(), 1, vectors().u);
  for (const float omega : weights.after) {
    for (Index colour = 0; colour < A_.colours(); ++colour) relax(colour, omega);
  }
}

LevelInfo GraphLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + (factors_ ? factors_->bytes() : 0);
  return {factors_ ? "direct" : "graph", {}, A_.row_of.size(), 1, bytes};
}

CoarseGraphLevel::CoarseGraphLevel(const Aggregation& aggregation, const Buffer<float>& above, int repeats,
                                   const Team& team)
    : GraphLevel(aggregation.network, team), repeats_(repeats), above_(above) {
  const auto& first = aggregation.first_member;
  const auto& row_of = graph().row_of;
  const Buffer<std::int32_t> lengths(graph().size());
  for (Index node = 0; node < row_of.size(); ++node) lengths[row_of[node]] = first[node + 1] - first[node];
  members_ = SlicedLists(lengths);
  std::fill_n(members_.indices.data(), members_.indices.size(), static_cast<std::int32_t>(above.size() - 1));
  team.share(row_of.size(), cells_per_node / 4, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) {
      Index entry = members_.begin(row_of[node]);
      for (Index member = first[node]; member < first[node + 1]; ++member, entry += vector_width) {
        members_.indices[entry] = aggregation.members[member];
      }
    }
  });
}

void CoarseGraphLevel::enter() {
  for_slices([&](Index begin, Index end) { passes().gather_sums(members_, above_.data(), vectors().f, begin, end); });
}

void CoarseGraphLevel::take_step(int repeat) {
  const auto [f, u] = vectors();
  if (!takes_steps()) return leave(u);
  const bool is_first = repeat == 0;
  const Products measured = products(u, is_first ? nullptr : step());
  auto [a, b] = best_step(measured, is_first ? 0 : first_step_energy_);
  // A wild step chases rounding noise: in a sealed region that has no solution, and the energy no minimum.
  if (!(std::abs(a) + std::abs(b) <= 10)) {
    a = is_first ? 1 : 0;
    b = 0;
  }
  combine(a, u, is_first ? 0 : 1 + b, step());
  if (repeat + 1 == repeats_) return leave(step());
  combine(-a, product(), 1, f);
  first_step_energy_ = a * a * measured.zAz;
}

void CoarseGraphLevel::leave(const float* correction) const {
  // What belongs to no node gets no correction.
  const std::span above(above_.data(), above_.size());
  team().share(above_.size(), 1, [&](Index begin, Index end) { std::fill_n(above.data() + begin, end - begin, 0); });
  for_slices([&](Index begin, Index end) { passes().scatter(members_, correction, above, begin, end); });
}

PackedLevel::PackedLevel(Packing packing, const Network& network)
    : GraphLevel(network, packing.traversal().team()), packing_(std::move(packing)) {}

TrueNorms PackedLevel::true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) {
  const Layout& layout = packing_.traversal().layout();
  const auto pack = [&, r = vectors().f, row_of = graph().row_of.data()](Index k, Index j, const float* row) {
    packing_.for_each_node(k, j, [&](Index x, Index node) { r[row_of[node]] = row[layout.site(0, x & 1, x / 2).at]; });
  };
  const FunctionRef<void(Index, Index, const float*)> take_row = pack;
  return dispatch<GridPasses>().true_residual(packing_.traversal(), b, {start}, u, unit, {nullptr, &take_row});
}

Products PackedLevel::measure(bool with_step) { return products(vectors().u, with_step ? step() : nullptr); }

void PackedLevel::add(double weight, const float* direction, Iterate u) {
  packing_.traversal().run({}, [&, row_of = graph().row_of.data()](const Tile& tile) {
    for (Index j = tile.first; j < tile.last; ++j) {
      double* row = u.row(tile.k, j);
      packing_.for_each_node(tile.k, j, [=](Index x, Index node) { row[x] += weight * direction[row_of[node]]; });
    }
    return Sums{};
  });
}

void PackedLevel::negated_product() {
  products(vectors().u, nullptr);
  combine(-1, product(), 0, vectors().f);
}

Step PackedLevel::advance(float a, float b, Iterate u, double unit) {
  combine(a, vectors().u, b, step());
  add(unit, step(), u);
  const Products of_step = products(step(), nullptr);
  return {of_step.zAz, of_step.correction_norm, std::sqrt(combine(-1, product(), 1, vectors().f))};
}

}  // namespace multirung
