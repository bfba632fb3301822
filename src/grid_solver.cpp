#include "grid_solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "methods/guarded_solve.hpp"
#include "methods/resonance.hpp"

namespace multirung {
namespace {

/// The other ranks on a machine are taken to need as much as the average.
void require_memory_on_ranks(double own_bytes, const Ranks& ranks) {
  const double all = ranks.total(own_bytes);
  const double on_machine = std::max(own_bytes, all / ranks.size() * ranks.on_machine());
  if (on_machine <= machine_memory() && own_bytes <= memory_limit()) return;
  throw TooLargeError("the grid needs about " + format_bytes(all) + " of memory, and " + format_bytes(on_machine) +
                      " of that on a machine that allows " + format_bytes(memory_limit()) +
                      "; use more machines, or crop or coarsen the grid");
}

}  // namespace

void Setup::pause() const {
  if (monitor) monitor({});
}

Profile::Scope Setup::time(int level, std::string_view operation) {
  pause();
  return profile.time(level, operation);
}

Medium Setup::read(const Problem& problem, double extra_bytes) {
  const auto timer = time(0, "read problem");
  const Frame frame(grid_shape(problem), problem.block);
  require_room(frame.shape(), Medium::bytes_per_cell(problem) + extra_bytes, team);
  return {problem, frame, team};
}

void require_room(const Shape& shape, double extra_bytes, const Team& team) {
  constexpr double levels_and_answer = 27;
  double cells = 1;
  for (const Index extent : shape) cells *= static_cast<double>(extent);
  const double bytes = cells * (levels_and_answer + extra_bytes);
  if (team.ranks().are_several()) {
    require_memory_on_ranks(bytes, team.ranks());
  } else {
    team.device() != nullptr ? team.device()->require_memory(bytes, shape) : require_memory(bytes, shape);
  }
  if (std::ranges::max(shape) > Index{1} << 30) {
    throw TooLargeError("shape is " + to_string(shape) + ", and the limit is 2^30 cells along an axis");
  }
}

namespace {

SealedRegions find_sealed(const Medium& medium, Setup& setup) {
  const auto timer = setup.time(0, "find regions");
  return SealedRegions(medium);
}

bool overlaps(const Field& field, std::span<const double> array) {
  if (field.is_constant()) return false;
  const auto [first, last] = addresses_of(field);
  const auto start = reinterpret_cast<std::intptr_t>(array.data());
  return first < start + static_cast<Index>(array.size_bytes()) && start < last;
}

/// A fresh report, in the memory of an old one.
Report blank(Report old) {
  old.history.clear();
  old.history.reserve(usual_iteration_limit + 1);
  old.profile.reserve(Profile::usual_rows);
  old.warning.clear();
  return {.history = std::move(old.history), .profile = std::move(old.profile), .warning = std::move(old.warning)};
}

}  // namespace

GridSolver::GridSolver(Medium medium, Scheme chosen, Setup& setup, std::optional<SealedRegions> sealed)
    : scheme(std::move(chosen.checked_for(setup.team.ranks()))),
      medium_(std::move(medium)),
      sealed_(sealed ? std::move(*sealed) : find_sealed(medium_, setup)),
      hierarchy_(Hierarchy::build(medium_, {scheme.needs_grid()}, setup.profile, [&] { setup.pause(); })) {
  if (medium_.waves) prepare_for_waves(*medium_.waves, setup);
  team().wait();
  setup_profile_ = setup.profile;
  setup_seconds_ = setup.stopwatch.seconds();
}

void GridSolver::prepare_for_waves(const Waves& waves, Setup& setup) {
  const Monitor pause = [&](const Progress&) { setup.pause(); };
  const auto probe = [&](int most_iterations) {
    Indefinite& room = indefinite_.emplace(Indefinite{Directions(hierarchy_.finest->algebra())});
    if (hierarchy_.is_definite) return Probe{};
    const auto timer = setup.time(0, "probe resonance");
    return probe_resonance(medium_, sealed_, hierarchy_, room, most_iterations, pause);
  };
  // In a ragged medium the coarse levels can be far worse than they promise.
  Probe found = probe(hierarchy_.could_end_sooner ? 40 : 400);
  if (!found.succeeded && !(found.detuning < 1e-5) && hierarchy_.could_end_sooner) {
    hierarchy_ = {};
    hierarchy_ = Hierarchy::build(medium_, {scheme.needs_grid(), true}, setup.profile, [&] { setup.pause(); });
    found = probe(400);
  }
  const std::string coarse = resolution_warning(waves);
  warning_ = resonance_warning(found, waves);
  if (!coarse.empty()) warning_ = coarse;
}

Report GridSolver::solve(Iterate u, const Sources& sources, const SolveOptions& options, const Terms& terms,
                         Report recycled) {
  const Stopwatch stopwatch;
  const Ranks& ranks = team().ranks();
  const Traffic before = ranks.traffic();
  ranks.require_same("tol, max_iterations or imbalance, or in whether they have a guess",
                     std::array{options.tol, static_cast<double>(options.max_iterations.value_or(-1)),
                                static_cast<double>(options.imbalance), sources.guess ? 1.0 : 0.0});
  profile_ = setup_profile_;
  const RightSide b(medium_, sealed_, sources, options.imbalance, terms.is_driven);
  GridSystem system(*hierarchy_.finest, sealed_, b, u, terms.energy, profile_);

  // The residual from zero is the right side. An energy has no use for its norm, and saves that pass.
  const bool from_guess = b.guess() && terms.energy != nullptr;
  const TrueNorms first = system.begin(from_guess ? *b.guess() : FieldRows{});
  Report report = blank(std::move(recycled));
  if (first.residual > 0) {
    const auto restart = [&] {
      const TrueNorms norms = system.begin(b.guess().value_or(FieldRows{}));
      return b.guess() && sealed_.count() > 0 ? system.recompute_residual(norms.residual) : norms;
    };
    const bool is_started = !b.guess() || (from_guess && sealed_.count() == 0);
    const TrueNorms start = is_started ? first : restart();
    // At high contrast, rounding in the strong parts of the residual can hide what is wrong in the weak ones.
    Goal goal{first.residual, terms.residual_allowance * options.tol, 100 * options.tol, medium_.contrast > 1e6};
    // Further still, the estimate itself can be a few times too small.
    if (medium_.contrast > 1e10) goal.error /= 4;
    if (terms.least_fall > 0)
      goal.residual = std::min(goal.residual, terms.least_fall * start.residual / first.residual);
    if (terms.energy != nullptr) {
      goal.residual = std::numeric_limits<double>::infinity();
      goal.error = std::sqrt(options.tol);
    }
    const Job job{medium_, hierarchy_, system, restart, profile_, indefinite_ ? &*indefinite_ : nullptr};
    report = guarded_solve(scheme, job, start, goal, options, std::move(report));
  } else {
    if (b.guess()) b.refuse_non_finite();
    report.history.push_back(0);
  }
  report.warning = warning_;
  report.sealed_regions = sealed_.count();
  report.removed_imbalance = b.removed_imbalance();
  report.setup_seconds = setup_seconds_;
  team().wait();
  report.solve_seconds = stopwatch.seconds();
  report.profile = profile_.timings();
  const Traffic after = ranks.traffic();
  report.traffic = {after.messages - before.messages, after.bytes - before.bytes, after.reductions - before.reductions};
  return report;
}

Report GridSolver::solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options,
                              Report recycled) {
  check(options);
  write_to(u, sources, [&](Iterate answer) { recycled = solve(answer, sources, options, {}, std::move(recycled)); });
  return recycled;
}

void GridSolver::precondition(const Field& r, std::span<double> z) {
  Frame::require_shape(r, "r", medium_.frame.shape());
  write_to(z, {r}, [&](Iterate answer) {
    profile_ = setup_profile_;
    const RightSide b(medium_, sealed_, {r}, Imbalance::remove, false);
    GridSystem system(*hierarchy_.finest, sealed_, b, answer, nullptr, profile_);
    system.begin({});
    Cycle(hierarchy_, CycleWeights::symmetric(), profile_).apply();
    system.add(1, system.vectors().z);
    if (sealed_.count() > 0) sealed_.remove_means(answer);
    team().wait();
  });
}

void GridSolver::write_to(std::span<double> u, const Sources& sources, FunctionRef<void(Iterate)> work) const {
  const Triple strides = medium_.frame.c_order_strides();
  const bool in_place = strides[2] == 1 && team().can_reach(u.data()) && !overlaps(sources.f, u) &&
                        !overlaps(sources.value, u) && !overlaps(sources.guess.value_or(Field{}), u);
  if (in_place) return work({u.data(), strides[0], strides[1]});
  const CellValues own(medium_.n, team());
  work(own.iterate);
  copy_out(own.iterate, u);
}

void check(const SolveOptions& options) {
  if (!(options.tol > 0 && options.tol < 1)) {
    throw std::invalid_argument("tol is " + format_number(options.tol) + "; it must lie between 0 and 1");
  }
  if (options.max_iterations.value_or(0) < 0) {
    throw std::invalid_argument("max_iterations is " + std::to_string(*options.max_iterations) +
                                "; it must be at least 0");
  }
}

}  // namespace multirung
