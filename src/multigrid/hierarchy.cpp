#include "multigrid/hierarchy.hpp"

#include <cmath>
#include <optional>
#include <utility>

namespace multirung {
namespace {

/// Whether the coarse grid will do although some blocks are in pieces. As many as lie along a line in 3D, or a few in
/// 2D, close off nothing and cost at most a slow mode or two. At high contrast a single one can hide a large error.
bool may_ignore_splits(const CoarseGrid& coarse, double contrast) {
  if (coarse.splits.empty()) return true;
  const auto blocks = static_cast<double>(coarse.A.unknowns());
  const double line = coarse.A.layout().flat() ? 4 : 4 * std::cbrt(blocks);
  return contrast <= 1e3 && static_cast<double>(coarse.splits.size()) <= std::min(line, blocks / 256);
}

/// A graph level is cycled twice, as in a W-cycle, if even then it costs less than the one above.
int repeats_for(Index unknowns, Index unknowns_above) { static const double ratio = getenv("WR")?atof(getenv("WR")):2.7; return ratio * (unknowns + 4) <= unknowns_above ? 2 : 1; }

}  // namespace

template <class Kind, class... Arguments>
Kind& Hierarchy::add(Arguments&&... arguments) {
  return static_cast<Kind&>(*levels_.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)));
}

Hierarchy::Hierarchy(const Medium& medium, const CycleWeights& weights, const Team& team, Profile& profile,
                     FunctionRef<void()> poll) {
  const auto time = [&](std::string_view operation) {
    poll();
    return profile.time(static_cast<int>(levels_.size()), operation);
  };
  GridLevel* grid = nullptr;
  {
    const auto timer = time("set-up");
    grid = &add<GridLevel>(GridOperator(medium, team), weights.finest, true);
  }
  Blocks blocks(medium.n, medium.strength);
  std::optional<Aggregation> aggregation;
  const Buffer<float>* exchange = nullptr;
  for (; !aggregation && grid->A().unknowns() > 1; blocks = blocks.next()) {
    const auto timer = time("set-up");
    GridOperator& fine = grid->A();
    CoarseGrid coarse(fine, blocks);
    if (may_ignore_splits(coarse, medium.contrast)) {
      GridLevel& below = add<GridLevel>(std::move(coarse.A), weights.grid, false);
      std::exchange(grid, &below)->connect(blocks, below);
    } else {
      Pieces pieces(fine.layout(), blocks, coarse.splits);
      aggregation = aggregate(fine, blocks, coarse, pieces);
      exchange = &grid->connect(blocks, std::move(pieces));
    }
    fine.end_setup();
  }
  grid->A().end_setup();

  for (; aggregation; blocks = blocks.next()) {
    const auto timer = time("set-up");
    static const bool first_once = getenv("ONCE");
    const int repeats = first_once && levels_.back().get()==grid ? 1 : repeats_for(aggregation->network.size(), levels_.back()->info().unknowns);
    GraphLevel& graph = add<GraphLevel>(*aggregation, *exchange, weights.graph, repeats, team);
    aggregation = aggregate(aggregation->network, blocks, team);
    if (aggregation->network.size() == 0) break;
    exchange = &graph.connect(*aggregation);
  }
}

void Cycle::solve_on(int depth) {
  Level& level = *levels_[depth];
  for (int repeat = 0; repeat < level.repeats(); ++repeat) {
    {
      const auto timer = profile_.time(depth, "smooth, restrict");
      if (repeat == 0) level.enter();
      level.descend();
    }
    if (depth + 1 < std::ssize(levels_)) solve_on(depth + 1);
    const auto timer = profile_.time(depth, "correct, smooth");
    level.ascend();
    if (repeat + 1 == level.repeats()) level.leave();
  }
}

}  // namespace multirung
