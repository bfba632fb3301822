#include "multigrid/grid_level.hpp"

#include <cmath>
#include <utility>

namespace multirung {
namespace {

/// Across a seam, a half-sweep is a step of Jacobi's method. It converges if omega (1 + share) < 2.
float most_omega_for(const GridOperator& A) {
  const float share = dispatch<OperatorPasses>(A.team()).share_of_seams(A);
  return share > 0 ? 1.8F / (1 + share) : infinite<float>;
}

}  // namespace

GridLevel::GridLevel(GridOperator A, bool is_finest)
    : A_(std::move(A)),
      most_omega_(most_omega_for(A_)),
      storage_(A_.team().allocate<float>((is_finest ? 3 : 2) * A_.layout().size)),
      is_finest_(is_finest) {}

void GridLevel::connect(const Blocks& blocks, const GridLevel& below) {
  transfer_ = {{blocks, A_.layout().half}, below.A_.layout(), below.vectors().f, below.vectors().u};
}

const Buffer<float>& GridLevel::connect(CoarseGrid coarse, PieceGraph& graph) {
  const Layout& layout = coarse.A.layout();
  exchange_ = A_.team().allocate_once<float>(layer_row(layout, graph.layers).even + 1);
  piece_words_ = std::move(coarse.words);
  first_layer_ = std::move(graph.first_layer);
  transfer_ = {coarse.pieces, layout, exchange_.data(), exchange_.data(), first_layer_.data()};
  return exchange_;
}

void GridLevel::descend(const LevelWeights& weights) {
  dispatch<GridCyclePasses>(A_.team()).descend(A_, vectors(), weights, most_omega_, transfer_ ? &*transfer_ : nullptr);
}

void GridLevel::smooth(const LevelWeights& weights) {
  dispatch<GridCyclePasses>(A_.team()).descend(A_, vectors(), weights, most_omega_, nullptr);
}

void GridLevel::ascend(const LevelWeights& weights) { go_up(weights, transfer_ ? &*transfer_ : nullptr); }

void GridLevel::go_up(const LevelWeights& weights, const Transfer* transfer) {
  const Measurement measurement{is_finest_, has_step_ ? work().p : nullptr};
  products_ = Products::from(
      dispatch<GridCyclePasses>(A_.team()).ascend(A_, vectors(), weights, most_omega_, transfer, measurement));
}

void GridLevel::begin_turns(const LevelWeights& weights, double unit) {
  descend(weights);
  owed_ = {work().z, unit};
}

Step GridLevel::turn(const LevelWeights& weights, double unit_below, double unit) {
  const double squares = Algebra{A_.team(), transfer_->coarse.size}.dot(transfer_->correction, transfer_->correction);
  const Blend blend{static_cast<float>(weights.correction * unit_below / unit), owed_.step != nullptr};
  owed_ = {work().z, unit};
  const double residual =
      dispatch<GridCyclePasses>(A_.team()).turn(A_, vectors(), weights, most_omega_, *transfer_, blend);
  return {.norm = unit_below * std::sqrt(std::ldexp(squares, transfer_->pieces.blocks.axes())),
          .residual = unit * residual};
}

Products GridLevel::measure(bool /*with_step*/) {
  if (!products_) {
    A_.traversal().wrap(work().z);
    go_up({}, nullptr);
  }
  return *products_;
}

LevelInfo GridLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + piece_words_.bytes();
  return {A_.is_uniform() ? "uniform grid" : "variable grid", Shape(A_.partition().whole()), A_.unknowns(), 1, bytes};
}

TrueNorms GridLevel::true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) {
  const Preparation first{start, std::exchange(owed_, {})};
  products_.reset();
  if (start != nullptr) has_step_ = false;
  return dispatch<GridPasses>(A_.team()).true_residual(A_.traversal(), b, first, u, unit, {work().r});
}

void GridLevel::settle(Iterate u) {
  if (const Owed owed = std::exchange(owed_, {}); owed.step != nullptr) add(owed.unit, owed.step, u);
}

void GridLevel::add(double weight, const float* direction, Iterate u) {
  dispatch<GridPasses>(A_.team()).add_step(A_.traversal(), direction, u, weight);
}

void GridLevel::negated_product() {
  A_.team().clear(work().r, A_.layout().size);
  dispatch<GridPasses>(A_.team()).advance(A_, work(), 1, 0, {}, 0);
}

Step GridLevel::advance(float a, float b, Iterate u, double unit) {
  const bool pays = owed_.step != nullptr;
  owed_ = pays ? Owed{} : Owed{work().p, unit};
  has_step_ = true;
  products_.reset();
  return dispatch<GridPasses>(A_.team()).advance(A_, work(), a, b, pays ? u : Iterate{}, unit);
}

}  // namespace multirung
