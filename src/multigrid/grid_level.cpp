#include "multigrid/grid_level.hpp"

#include <utility>

namespace multirung {

GridLevel::GridLevel(GridOperator A, LevelWeights weights, bool is_finest)
    : A_(std::move(A)),
      weights_(std::move(weights)),
      storage_((is_finest ? 3 : 2) * A_.layout().size),
      is_finest_(is_finest) {}

void GridLevel::connect(const Blocks& blocks, const GridLevel& below) {
  transfer_ = {blocks, below.A_.layout(), below.vectors().f, below.vectors().u};
}

const Buffer<float>& GridLevel::connect(const Blocks& blocks, Pieces pieces) {
  const Layout coarse(blocks.coarse, A_.layout().periodic);
  pieces_ = std::move(pieces);
  exchange_ = Buffer<float>(pieces_->first_layer.back() * coarse.pitch);
  transfer_ = {blocks, coarse, exchange_.data(), exchange_.data(), &*pieces_};
  return exchange_;
}

void GridLevel::descend() {
  dispatch<GridCyclePasses>().descend(A_, vectors(), weights_, transfer_ ? &*transfer_ : nullptr);
}

void GridLevel::ascend() {
  const Measurement measurement{is_finest_, has_step_ ? work().p : nullptr};
  products_ = Products::from(
      dispatch<GridCyclePasses>().ascend(A_, vectors(), weights_, transfer_ ? &*transfer_ : nullptr, measurement));
}

LevelInfo GridLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + (pieces_ ? pieces_->words.bytes() : 0);
  return {A_.is_uniform() ? "uniform grid" : "variable grid", Shape(A_.layout().n), A_.unknowns(), 1, bytes};
}

TrueNorms GridLevel::true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) {
  const Preparation first{start, owed_unit_ != 0 && start == nullptr ? work().p : nullptr, owed_unit_};
  owed_unit_ = 0;
  if (start != nullptr) has_step_ = false;
  return dispatch<GridPasses>().true_residual(A_.traversal(), b, first, u, unit, {work().r});
}

Step GridLevel::advance(float a, float b, Iterate u, double unit) {
  const bool pays = owed_unit_ != 0;
  owed_unit_ = pays ? 0 : unit;
  has_step_ = true;
  return dispatch<GridPasses>().advance(A_, work(), a, b, pays ? &u : nullptr, unit);
}

}  // namespace multirung
