#include "multigrid/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "multigrid/gathering.hpp"
#include "multigrid/graph_level.hpp"
#include "multigrid/grid_level.hpp"
#include "multigrid/wave_floor.hpp"

namespace multirung {
namespace {

/// Whether the coarse grid will do although some blocks are in pieces. As many as lie along a line in 3D, or a few in
/// 2D, close off nothing and cost at most a slow mode or two. At high contrast a single one can hide a large error.
bool may_ignore_splits(const CoarseGrid& coarse, double contrast) {
  const Index split_blocks = coarse.A.team().ranks().total(coarse.split_blocks);
  if (split_blocks == 0) return true;
  const auto blocks = static_cast<double>(coarse.A.unknowns());
  const double line = coarse.A.layout().flat() ? 4 : 4 * std::cbrt(blocks);
  return contrast <= 1e3 && static_cast<double>(split_blocks) <= std::min(line, blocks / 256);
}

/// Whether obstacles cut through so many blocks that a V-cycle would slow down.
bool is_ragged(const GridOperator& fine, const GridOperator& coarse) {
  const double fill = static_cast<double>(fine.unknowns()) / static_cast<double>(coarse.unknowns());
  const double whole =
      static_cast<double>(fine.partition().whole_cells()) / static_cast<double>(coarse.partition().whole_cells());
  return fill < 0.85 * whole;
}

/// A graph level is cycled twice if even then it costs less than the one above. On a GPU a small level costs only its
/// launches, so it stops doubling at eight visits, which is as many as convergence needs.
int repeats_for(Index unknowns, const LevelInfo& above, const Team& team) {
  const Index overhead = team.device() != nullptr && above.visits >= 8 ? 10'000 : 8;
  return 2.2 * static_cast<double>(unknowns + overhead) <= static_cast<double>(above.unknowns) ? 2 : 1;
}

Role role_of_grid(const Triple& extents, const Blocks& below, std::size_t depth) {
  constexpr std::array plane{Role::finest_2d, Role::second_2d, Role::deep_2d};
  constexpr std::array solid{Role::finest_3d, Role::second_3d, Role::deep_3d};
  if (below.axes() > 1) return (below.axes() == 2 ? plane : solid)[std::min<std::size_t>(depth, 2)];
  return std::ranges::count(extents, 1) >= 2 ? Role::line : Role::flat_cells;
}

class Builder {
 public:
  Builder(const Team& team, Profile& profile, FunctionRef<void()> pause)
      : team_(team), profile_(profile), pause_(pause) {
    result_.device = team_.device();
    result_.ranks = team_.ranks();
  }

  Hierarchy build(const Medium& medium, Hierarchy::Needs needs) && {
    gathering_ = Gathering(medium.partition);
    result_.is_definite = !medium.waves;
    if (medium.waves) floor_.emplace(medium, *medium.waves, medium.count_free(), needs.early_end);
    if (needs.finest_grid || !add_packed_level(medium)) add_grids(medium);
    return finish();
  }

  Hierarchy build(Network&& network) && {
    {
      const auto timer = time();
      Network finest = std::move(network);
      coarsen(add<FinestGraphLevel>(finest, team_), finest);
    }
    return finish();
  }

 private:
  [[nodiscard]] Index size_of(const Aggregation& graph) const { return team_.ranks().total(graph.network.size()); }

  Hierarchy finish() {
    while (next_graph_ && size_of(*next_graph_) > 0) add_graph();
    for (const auto& level : result_.levels) level->has_energy = result_.is_definite;
    result_.could_end_sooner = floor_ && floor_->has_passed_a_chance();
    return std::move(result_);
  }

  bool add_packed_level(const Medium& medium) {
    const auto timer = time();
    is_at_floor_ = floor_ && floor_->ends_at(floor_->free_cells(), 1, false);
    std::optional<Packing> packing = is_at_floor_ ? Packing(medium) : Packing::if_it_pays(medium);
    if (!packing) return false;
    Network network = packing->network(medium);
    auto& level = add<PackedLevel>(std::move(*packing), network);
    result_.finest = &level;
    coarsen(level, network);
    return true;
  }

  void add_grids(const Medium& medium) {
    Blocks blocks(medium.partition, medium.strength());
    GridLevel* grid = &add_finest_grid(medium, blocks);
    while (!next_graph_ && grid->grid_operator().unknowns() > 1) {
      const auto timer = time();
      GridOperator& fine = grid->grid_operator();
      CoarseGrid coarse(fine, blocks);
      const Triple extents = coarse.A.partition().whole();
      const Blocks next(coarse.A.partition(), blocks.coarse_strength);
      if (floor_) coarseness_ = floor_->coarseness(extents);
      is_at_floor_ = floor_ && floor_->ends_at(coarse.A.unknowns(), coarseness_, false);
      const bool is_whole =
          may_ignore_splits(coarse, medium.contrast) && !(medium.has_void && is_ragged(fine, coarse.A));
      if (is_whole && !is_at_floor_ && !is_too_thinly_spread(coarse.A.partition())) {
        auto& below = add<GridLevel>(std::move(coarse.A), false);
        below.role = role_of_grid(extents, next, result_.levels.size() - 1);
        std::exchange(grid, &below)->connect(blocks, below);
      } else {
        pause_();
        PieceGraph graph = aggregate(fine, coarse);
        exchange_ = &grid->connect(std::move(coarse), graph);
        next_graph_ = std::move(graph.nodes);
        replaces_grid_ = is_whole && !is_at_floor_;
        if (blocks.axes() > 1 && !is_whole) grid->role = Role::above_graph;
      }
      fine.end_setup();
      blocks = next;
    }
    grid->grid_operator().end_setup();
  }

  GridLevel& add_finest_grid(const Medium& medium, const Blocks& blocks) {
    const auto timer = time();
    auto& level = add<GridLevel>(GridOperator(medium), true);
    level.role = role_of_grid(medium.partition.whole(), blocks, 0);
    result_.finest = result_.finest_grid = &level;
    return level;
  }

  void add_graph() {
    const auto timer = time();
    Aggregation own = std::move(*next_graph_);
    const Index nodes = size_of(own);
    const LevelInfo above = result_.list().back();
    // In a large graph without locality, the links hardly thin out.
    const bool is_thinner = links_above_ < 20'000 || 2 * team_.ranks().total(own.network.links) <= links_above_;
    const int repeats = std::exchange(replaces_grid_, false) ? 2 : is_thinner ? repeats_for(nodes, above, team_) : 1;
    std::optional<Halo> to_gathered = gathering_.gather_if_due(own.network, nodes);
    coarsen(add<CoarseGraphLevel>(own, std::move(to_gathered), *exchange_, repeats, team_, gathering_.holders(team_)),
            own.network);
  }

  void coarsen(GraphLevel& level, Network& network) {
    next_graph_.reset();
    if (floor_ && (is_at_floor_ || floor_->ends_at(level.info().unknowns, coarseness_, true))) {
      network.move_to_host(team_);
      floor_->match_dispersion(network, coarseness_);
      // Past this gain the coarse level's small errors in the lowest mode matter, and so does a check for resonance.
      constexpr double most_gain = 15;
      result_.has_direct_level = true;
      result_.is_definite = level.factorise(network, team_, pause_).gain() <= most_gain && !has_loose_pocket_;
      return;
    }
    coarseness_ *= 2;
    links_above_ = team_.ranks().total(network.links);
    // Such a node is a pocket that c makes indefinite. Aggregation may drop it, and the last level would never know.
    has_loose_pocket_ = has_loose_pocket_ || (floor_ && network.has_negative_diagonal(team_));
    pause_();
    next_graph_ = aggregate(network, team_);
    if (size_of(*next_graph_) > 0) exchange_ = &level.connect(*next_graph_);
  }

  template <class Kind, class... Arguments>
  Kind& add(Arguments&&... arguments) {
    return static_cast<Kind&>(
        *result_.levels.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...)));
  }

  [[nodiscard]] Profile::Scope time() const {
    pause_();
    return profile_.time(static_cast<int>(result_.levels.size()), "set-up");
  }

  const Team& team_;
  Profile& profile_;
  FunctionRef<void()> pause_;
  Hierarchy result_;
  Gathering gathering_;
  std::optional<WaveFloor> floor_;
  double coarseness_ = 1;  ///< Of the latest level.
  Index links_above_ = 0;  ///< If the latest level is a graph.
  bool is_at_floor_ = false;
  /// Whether the next graph stands in for a grid that was spread too thinly. Only cycled twice is it as good.
  bool replaces_grid_ = false;
  bool has_loose_pocket_ = false;
  std::optional<Aggregation> next_graph_;
  const Buffer<float>* exchange_ = nullptr;  ///< Of the last level, for the graph below it.
};

}  // namespace

Hierarchy Hierarchy::build(const Medium& medium, Needs needs, Profile& profile, FunctionRef<void()> pause) {
  return Builder(medium.team(), profile, pause).build(medium, needs);
}

Hierarchy Hierarchy::build(Network network, const Team& team, Profile& profile, FunctionRef<void()> pause) {
  return Builder(team, profile, pause).build(std::move(network));
}

std::vector<LevelInfo> Hierarchy::list() const {
  std::vector<LevelInfo> result;
  Index visits = 1;
  for (const auto& level : levels) result.emplace_back(level->info()).visits = visits *= level->repeats();
  return result;
}

void Cycle::apply() {
  const Ranks::Steady steady(hierarchy_.ranks);
  solve_on(0);
}

void Cycle::solve_on(int depth) {
  Level& level = *hierarchy_.levels[depth];
  for (int repeat = 0; repeat < level.repeats(); ++repeat) {
    {
      const auto timer = profile_.time(depth, "smooth, restrict");
      if (repeat == 0) level.enter();
      level.descend(weights_.of(level.role));
      wait();
    }
    if (depth + 1 < std::ssize(hierarchy_.levels)) solve_below(depth);
    const auto timer = profile_.time(depth, "correct, smooth");
    level.ascend(weights_.of(level.role));
    level.take_step(weights_.of(level.role), repeat);
    wait();
  }
}

void Cycle::solve_below(int depth) {
  if (depth > 0 || hierarchy_.device == nullptr || hierarchy_.has_direct_level) return solve_on(depth + 1);
  const auto timer = profile_.time(1, "all coarse levels");
  auto& recordings = hierarchy_.recordings;
  auto found = std::ranges::find_if(recordings, [&](const auto& made) { return made.weights == weights_; });
  if (found == recordings.end()) {
    Profile unused;
    const auto job = [&] { Cycle(hierarchy_, weights_, unused).solve_on(1); };
    found = recordings.insert(found, {weights_, hierarchy_.device->record(job)});
  }
  found->replay();
  wait();
}

void Cycle::wait() const {
  if (hierarchy_.device != nullptr) hierarchy_.device->wait();
}

}  // namespace multirung
