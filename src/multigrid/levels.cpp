#include "multigrid/levels.hpp"

#include <algorithm>
#include <utility>

namespace multirung {

GridLevel::GridLevel(GridOperator A, LevelWeights weights, bool is_finest)
    : A_(std::move(A)), weights_(std::move(weights)), storage_((is_finest ? 3 : 2) * A_.layout().size) {}

void GridLevel::connect(const Blocks& blocks, const GridLevel& below) {
  transfer_ = {blocks, below.A_.layout(), below.vectors().f, below.vectors().u};
}

const Buffer<float>& GridLevel::connect(const Blocks& blocks, Pieces pieces) {
  const Layout coarse(blocks.coarse, {});
  pieces_ = std::move(pieces);
  exchange_ = Buffer<float>(pieces_->first_layer.back() * coarse.pitch);
  transfer_ = {blocks, coarse, exchange_.data(), exchange_.data(), pieces_->of_cell.data(), pieces_->first_layer.data()};
  return exchange_;
}

void GridLevel::descend() { passes_.descend(A_, vectors(), weights_, transfer_ ? &*transfer_ : nullptr); }

void GridLevel::ascend() { passes_.ascend(A_, vectors(), weights_, transfer_ ? &*transfer_ : nullptr); }

LevelInfo GridLevel::info() const {
  const Index bytes = A_.bytes() + storage_.bytes() + exchange_.bytes() + (pieces_ ? pieces_->of_cell.bytes() : 0);
  return {A_.is_uniform() ? "uniform grid" : "variable grid", Shape(A_.layout().n), A_.unknowns(), 1, bytes};
}

GraphLevel::GraphLevel(const Aggregation& aggregation, const Buffer<float>& above, LevelWeights weights, int repeats,
                       const Team& team)
    : team_(team),
      A_(aggregation.network, team),
      unknowns_(aggregation.network.size()),
      weights_(std::move(weights)),
      repeats_(repeats),
      above_(above),
      storage_(2 * A_.size()) {
  const auto& first = aggregation.first_member;
  std::vector<std::int32_t> lengths(A_.size());
  for (Index node = 0; node < unknowns_; ++node) lengths[A_.row_of[node]] = first[node + 1] - first[node];
  members_ = SlicedLists(lengths);
  std::fill_n(members_.indices.data(), members_.indices.size(), static_cast<std::int32_t>(above.size() - 1));
  for (Index node = 0; node < unknowns_; ++node) {
    Index entry = members_.begin(A_.row_of[node]);
    for (Index member = first[node]; member < first[node + 1]; ++member, entry += vector_width) {
      members_.indices[entry] = aggregation.members[member];
    }
  }
}

const Buffer<float>& GraphLevel::connect(Aggregation& below) {
  for (std::int32_t& member : below.members) member = A_.row_of[member];
  A_.row_of = std::vector<std::int32_t>();
  exchange_ = Buffer<float>(A_.size() + 1);
  return exchange_;
}

void GraphLevel::for_slices(Index begin, Index end, FunctionRef<void(Index, Index)> job) const {
  constexpr Index cells_per_slice = 4 * vector_width;
  team_.share(end - begin, cells_per_slice, [&](Index first, Index last) { job(begin + first, begin + last); });
}

void GraphLevel::relax(Index colour, float omega) const {
  for_slices(A_.first_slice[colour], A_.first_slice[colour + 1],
             [&](Index begin, Index end) { passes_.relax(A_, vectors(), omega, begin, end); });
}

void GraphLevel::enter() {
  for_slices(0, members_.slices(), [&](Index begin, Index end) {
    passes_.gather_sums(members_, above_.data(), vectors().f, begin, end);
    std::fill(vectors().u + begin * vector_width, vectors().u + end * vector_width, 0);
  });
}

void GraphLevel::descend() {
  for (const float omega : weights_.before) {
    for (Index colour = 0; colour < A_.colours(); ++colour) relax(colour, omega);
  }
  if (exchange_.size() == 0) return;
  for_slices(0, members_.slices(),
             [&](Index begin, Index end) { passes_.residual(A_, vectors(), exchange_.data(), begin, end); });
}

void GraphLevel::ascend() {
  for_slices(0, exchange_.size() / vector_width, [&](Index begin, Index end) {
    float* u = vectors().u;
    const float* correction = exchange_.data();
    const float weight = weights_.correction;
    for (Index row = begin * vector_width; row < end * vector_width; ++row) u[row] += weight * correction[row];
  });
  static const bool fwd = getenv("FWD");
  for (const float omega : weights_.after) {
    for (Index colour = A_.colours() - 1; colour >= 0; --colour) relax(fwd ? A_.colours() - 1 - colour : colour, omega);
  }
}

void GraphLevel::leave() {
  // What belongs to no node gets no correction.
  team_.share(above_.size(), 1, [&](Index begin, Index end) { std::fill(&above_[begin], above_.data() + end, 0); });
  for_slices(0, members_.slices(), [&](Index begin, Index end) {
    const Index nobody = above_.size() - 1;
    for (Index slice = begin; slice < end; ++slice) {
      const float* u = vectors().u + slice * vector_width;
      for (Index entry = members_.start[slice]; entry < members_.start[slice + 1]; ++entry) {
        if (const Index member = members_.indices[entry]; member != nobody) above_[member] = u[entry % vector_width];
      }
    }
  });
}

LevelInfo GraphLevel::info() const {
  return {"graph", {}, unknowns_, 1, A_.bytes() + members_.indices.bytes() + storage_.bytes() + exchange_.bytes()};
}

}  // namespace multirung
