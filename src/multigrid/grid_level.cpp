#include "multigrid/grid_level.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "grid/stencil.hpp"

namespace multirung {
namespace {

/// Where an axis of odd length wraps round, cells of one colour meet, and a half-sweep is a step of Jacobi's method for
/// them. Returns the largest share s of a cell's diagonal that such faces have.
template <class Stencil>
float share_of_seams(const Stencil& A) {
  const Layout& layout = A.layout;
  const auto has_seam = [&](int axis) { return layout.periodic[axis] && layout.n[axis] % 2 == 1; };
  float largest = 0;
  const auto weigh = [&](const Triple& cell) {
    const Site site = layout.site(cell);
    if (!A.template active<float>(site.at)) return;
    float seams = 0;
    for (int axis = 0; axis < 3; ++axis) {
      if (!has_seam(axis)) continue;
      if (cell[axis] == 0) seams += A.template face<float>(site.at, axis);
      if (cell[axis] == layout.n[axis] - 1) seams += A.template face<float>(layout.after(site, axis), axis);
    }
    largest = std::max(largest, seams / A.template diagonal<float>(site));
  };
  for (int axis = 0; axis < 3; ++axis) {
    if (!has_seam(axis)) continue;
    for_each_cell(with(layout.n, axis, 1), [&](const Triple& first) {
      weigh(first);
      weigh(with(first, axis, layout.n[axis] - 1));
    });
  }
  return largest;
}

/// A half-sweep converges if omega (1 + s) < 2.
float most_omega_for(const GridOperator& A) {
  const float share = with_stencil(A, [](const auto& stencil) { return share_of_seams(stencil); });
  return share > 0 ? 1.8F / (1 + share) : std::numeric_limits<float>::infinity();
}

}  // namespace

GridLevel::GridLevel(GridOperator A, bool is_finest)
    : A_(std::move(A)),
      most_omega_(most_omega_for(A_)),
      storage_(A_.traversal().team().allocate<float>((is_finest ? 3 : 2) * A_.layout().size)),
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

void GridLevel::descend(const LevelWeights& weights) {
  dispatch<GridCyclePasses>().descend(A_, vectors(), weights, most_omega_, transfer_ ? &*transfer_ : nullptr);
}

void GridLevel::smooth(const LevelWeights& weights) {
  dispatch<GridCyclePasses>().descend(A_, vectors(), weights, most_omega_, nullptr);
}

void GridLevel::ascend(const LevelWeights& weights) { go_up(weights, transfer_ ? &*transfer_ : nullptr); }

void GridLevel::go_up(const LevelWeights& weights, const Transfer* transfer) {
  const Measurement measurement{is_finest_, has_step_ ? work().p : nullptr};
  products_ =
      Products::from(dispatch<GridCyclePasses>().ascend(A_, vectors(), weights, most_omega_, transfer, measurement));
}

Products GridLevel::measure(bool /*with_step*/) {
  if (!products_) {
    A_.layout().wrap(work().z);
    go_up({}, nullptr);
  }
  return *products_;
}

LevelInfo GridLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + (pieces_ ? pieces_->words.bytes() : 0);
  return {A_.is_uniform() ? "uniform grid" : "variable grid", Shape(A_.layout().n), A_.unknowns(), 1, bytes};
}

TrueNorms GridLevel::true_residual(const RightSide& b, const FieldRows* start, Iterate u, double unit) {
  const Preparation first{start, owed_unit_ != 0 && start == nullptr ? work().p : nullptr, owed_unit_};
  owed_unit_ = 0;
  products_.reset();
  if (start != nullptr) has_step_ = false;
  return dispatch<GridPasses>().true_residual(A_.traversal(), b, first, u, unit, {work().r});
}

void GridLevel::settle(Iterate u) {
  if (owed_unit_ != 0) add(std::exchange(owed_unit_, 0), work().p, u);
}

void GridLevel::add(double weight, const float* direction, Iterate u) {
  dispatch<GridPasses>().add_step(A_.traversal(), direction, u, weight);
}

void GridLevel::negated_product() {
  std::fill_n(work().r, length(), 0);
  dispatch<GridPasses>().advance(A_, work(), 1, 0, nullptr, 0);
}

Step GridLevel::advance(float a, float b, Iterate u, double unit) {
  const bool pays = owed_unit_ != 0;
  owed_unit_ = pays ? 0 : unit;
  has_step_ = true;
  products_.reset();
  return dispatch<GridPasses>().advance(A_, work(), a, b, pays ? &u : nullptr, unit);
}

}  // namespace multirung
