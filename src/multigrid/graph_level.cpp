#include "multigrid/graph_level.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "grid/passes.hpp"

namespace multirung {

GraphLevel::GraphLevel(const Network& network, const Team& all, const Team& holders)
    : A_(network, all),
      all_nodes_(all.ranks().total(network.size())),
      algebra_{holders, A_.size()},
      storage_(all.allocate_once<float>(3 * A_.size() + 2 * A_.ghost_room)),
      exchange_(all.allocate_once<float>(A_.size() + 1)),
      measured_(all.allocate_once<Sums>(2)) {}

const Buffer<float>& GraphLevel::connect(Aggregation& below) {
  A_.rename(below.members.items, team());
  has_below_ = true;
  return exchange_;
}

void GraphLevel::relax(float omega, Index colour) const {
  passes().relax(team(), A_, vectors(), omega, colour);
  A_.exchange(vectors().u, colour);
}

void GraphLevel::descend(const LevelWeights& weights) {
  direct_ ? direct_->solve(vectors()) : passes().start(team(), A_, vectors(), weights.before[0]);
  A_.exchange(vectors().u);
  if (direct_) return;
  for (Index turn = 1; turn < std::ssize(weights.before) * A_.colours(); ++turn) {
    relax(weights.before[turn / A_.colours()], turn % A_.colours());
  }
  if (has_below_) passes().residual(team(), A_, vectors(), exchange_.data());
}

void GraphLevel::ascend(const LevelWeights& weights) {
  if (direct_) return;
  if (has_below_) {
    algebra_.combine(weights.correction, exchange_.data(), 1, vectors().u);
    A_.exchange(vectors().u);
  }
  for (const float omega : weights.after) {
    for (Index turn = 0; turn < A_.colours(); ++turn) relax(omega, weights.mirrored ? A_.colours() - 1 - turn : turn);
  }
}

const Sums* GraphLevel::measure_into(int slot, float* z, const float* p) const {
  passes().measure(team(), A_, {vectors().f, z}, p, exchange_.data(), measured_.data() + slot);
  return measured_.data();
}

LevelInfo GraphLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + (direct_ ? direct_->bytes() : 0);
  return {direct_ ? "direct" : "graph", {}, all_nodes_, 1, bytes};
}

CoarseGraphLevel::CoarseGraphLevel(const Aggregation& aggregation, std::optional<Halo> to_gathered,
                                   const Buffer<float>& above, int repeats, const Team& all, const Team& holders)
    : GraphLevel(aggregation.network, all, holders),
      repeats_(repeats),
      to_gathered_(std::move(to_gathered)),
      above_(above) {
  const auto nobody = static_cast<std::int32_t>(above.size() - 1);
  if (!to_gathered_) {
    members_ = SlicedLists(aggregation.members, graph().row_of, nobody, graph().size(), all);
    return;
  }
  to_gathered_->rename(graph().row_of.data());
  const Buffer<std::int32_t> in_order(aggregation.members.first.size() - 1);
  std::iota(in_order.data(), in_order.data() + in_order.size(), 0);
  ungathered_ = Buffer<float>(round_up(in_order.size(), vector_width));
  members_ = SlicedLists(aggregation.members, in_order, nobody, ungathered_.size(), all);
}

void CoarseGraphLevel::enter() {
  passes().gather_sums(team(), members_, above_.data(), to_gathered_ ? ungathered_.data() : vectors().f);
  if (!to_gathered_) return;
  team().clear(vectors().f, graph().size());
  to_gathered_->add_back(ungathered_.data(), vectors().f);
}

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
  if (to_gathered_) to_gathered_->fetch(correction, ungathered_.data());
  passes().scatter(team(), members_, to_gathered_ ? ungathered_.data() : correction, above_);
}

Products FinestGraphLevel::products(bool with_step) const {
  Sums sums{};
  team().copy(measure_into(0, vectors().u, with_step ? step() : nullptr), 1, &sums);
  return Products::from(sums);
}

Step FinestGraphLevel::step_residual(float a, float b) const {
  on_vectors().combine(a, vectors().u, b, step());
  graph().exchange(step());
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
