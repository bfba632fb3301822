#include <algorithm>
#include <cmath>
#include <iomanip>
#include <multirung/solver.hpp>
#include <mutex>
#include <ostream>
#include <sstream>

#include "backend/isa.hpp"
#include "grid/grid_system.hpp"
#include "iterate/conjugate_gradient.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {
namespace {

void require_choice(std::string_view name, const std::string& given, std::string_view only) {
  if (given == only) return;
  throw std::invalid_argument(std::string(name) + " is '" + given + "'; this version has only \"" + std::string(only) +
                              "\"");
}

/// Refuses what cannot be done, before any array is read.
Frame checked_frame(const Problem& problem, const SetupOptions& options) {
  require_choice("method", options.method, "auto");
  require_choice("device", options.device, "cpu");
  const Frame frame(grid_shape(problem));
  const Triple& n = frame.extents();
  const double medium = Medium::bytes_per_cell(problem);
  const double levels = medium > 1 ? 38 : 20;
  const double cells = static_cast<double>(n[0]) * static_cast<double>(n[1]) * static_cast<double>(n[2]);
  require_memory(cells * (sizeof(double) + medium + levels), frame.shape());
  if (*std::max_element(n.begin(), n.end()) > Index{1} << 30) {
    throw TooLargeError("shape is " + to_string(frame.shape()) + ", and the limit is 2^30 cells along an axis");
  }
  return frame;
}

void check(const SolveOptions& options) {
  if (!(options.tol > 0 && options.tol < 1)) {
    throw std::invalid_argument("tol is " + format_number(options.tol) + "; it must lie between 0 and 1");
  }
  if (options.max_iterations < 0) {
    throw std::invalid_argument("max_iterations is " + std::to_string(options.max_iterations) +
                                "; it must be at least 0");
  }
}

bool overlaps(const Field& field, std::span<const double> array) {
  if (field.is_constant()) return false;
  auto first = reinterpret_cast<std::intptr_t>(field.data());
  auto last = first + size_of(field.type());
  for (int axis = 0; axis < field.shape().rank(); ++axis) {
    const Index reach = (field.shape()[axis] - 1) * field.byte_strides()[axis];
    (reach < 0 ? first : last) += reach;
  }
  const auto start = reinterpret_cast<std::intptr_t>(array.data());
  return first < start + static_cast<Index>(array.size_bytes()) && start < last;
}

}  // namespace

struct Solver::State {
  State(const Problem& problem, const SetupOptions& options, const CycleWeights& weights)
      : team(options.threads),
        medium(timed("read problem", options, [&] { return Medium(problem, checked_frame(problem, options), team); })),
        sealed(timed("find regions", options, [&] { return SealedRegions(medium, team); })),
        hierarchy(medium, weights, team, setup_profile, [&] { poll(options); }),
        setup_seconds(since_start.seconds()) {}

  static void poll(const SetupOptions& options) {
    if (options.monitor) options.monitor({});
  }

  template <class Make>
  auto timed(std::string_view operation, const SetupOptions& options, const Make& make) -> decltype(make()) {
    poll(options);
    const auto timer = setup_profile.time(0, operation);
    return make();
  }

  Report iterate(Iterate u, const Sources& sources, const SolveOptions& options, Profile& profile) const;
  Report solve(std::span<double> u, const Sources& sources, const SolveOptions& options);

  Stopwatch since_start;
  Profile setup_profile;
  Team team;
  Medium medium;
  SealedRegions sealed;
  Hierarchy hierarchy;
  double setup_seconds;
  std::mutex turn;
};

Report Solver::State::iterate(Iterate u, const Sources& sources, const SolveOptions& options, Profile& profile) const {
  const RightSide b(medium, sealed, sources, options.imbalance);
  GridLevel& finest = hierarchy.finest();
  GridSystem system(finest.A(), sealed, b, u, {finest.vectors().f, finest.vectors().u, finest.spare()}, profile);
  Report report{.history = {0}, .profile = {}};
  const TrueNorms from_zero = system.begin({});
  if (from_zero.residual > 0) {
    TrueNorms start = b.guess() ? system.begin(*b.guess()) : from_zero;
    if (b.guess() && !sealed.regions().empty()) start = system.recompute_residual(start.residual);
    Cycle cycle(hierarchy, profile);
    report = conjugate_gradient(system, cycle, from_zero.residual, start, options);
  }
  report.sealed_regions = std::ssize(sealed.regions());
  report.removed_imbalance = b.removed_imbalance();
  return report;
}

Report Solver::State::solve(std::span<double> u, const Sources& sources, const SolveOptions& options) {
  check(options);
  const std::scoped_lock lock(turn);
  const Stopwatch stopwatch;
  Profile profile = setup_profile;
  const Triple& n = medium.n;
  const Triple strides = medium.frame.c_order_strides();
  const bool in_place = strides[2] == 1 && !overlaps(sources.f, u) && !overlaps(sources.value, u) &&
                        !overlaps(sources.guess.value_or(Field{}), u);
  const Buffer<double> own(in_place ? 0 : std::ssize(u));
  const Iterate answer = in_place ? Iterate{u.data(), strides[0], strides[1]} : Iterate{own.data(), n[1] * n[2], n[2]};
  Report report = iterate(answer, sources, options, profile);
  team.share(in_place ? 0 : n[0] * n[1], n[2], [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      double* to = &u[row / n[1] * strides[0] + row % n[1] * strides[1]];
      for (Index x = 0; x < n[2]; ++x) to[x * strides[2]] = own[row * n[2] + x];
    }
  });
  report.setup_seconds = setup_seconds;
  report.solve_seconds = stopwatch.seconds();
  report.profile = profile.timings();
  return report;
}

Solver::Solver(const Problem& problem, const SetupOptions& options)
    : state_(std::make_unique<State>(problem, options, CycleWeights::named(options.model))) {}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

namespace {

bool succeeded(const Report& report) {
  return report.reason == Reason::converged || report.reason == Reason::rounding_floor;
}

}  // namespace

Result Solver::solve(const Sources& sources, const SolveOptions& options) const {
  Result result{{}, shape(), std::vector<double>(shape().count())};
  static_cast<Report&>(result) = state_->solve(result.u, sources, options);
  if (!succeeded(result)) throw ConvergenceError(std::move(result));
  return result;
}

Report Solver::solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options) const {
  if (std::ssize(u) != shape().count()) {
    throw std::invalid_argument("u has room for " + std::to_string(u.size()) + " values; a grid of shape " +
                                to_string(shape()) + " needs " + std::to_string(shape().count()));
  }
  Report report = state_->solve(u, sources, options);
  if (!succeeded(report)) throw ConvergenceError({std::move(report), shape(), {}});
  return report;
}

const Shape& Solver::shape() const { return state_->medium.frame.shape(); }

std::vector<LevelInfo> Solver::levels() const {
  std::vector<LevelInfo> levels;
  Index visits = 1;
  for (const auto& level : state_->hierarchy.levels()) {
    LevelInfo& info = levels.emplace_back(level->info());
    info.visits = visits *= level->repeats();
    if (info.shape.rank() > 0) info.shape = state_->medium.frame.to_array_order({info.shape[0], info.shape[1], info.shape[2]});
  }
  return levels;
}

std::ostream& operator<<(std::ostream& out, const Solver& solver) {
  std::ostringstream text;
  text << "Solver on a grid of shape " << to_string(solver.shape())
       << "\nlevel  kind           shape                 unknowns  visits        MB" << std::fixed << std::setprecision(2);
  for (int depth = 0; const LevelInfo& level : solver.levels()) {
    text << '\n'
         << std::setw(5) << depth++ << "  " << std::left << std::setw(15) << level.kind << std::setw(19)
         << (level.shape.rank() > 0 ? to_string(level.shape) : "") << std::right << std::setw(11) << level.unknowns
         << std::setw(8) << level.visits << std::setw(10) << static_cast<double>(level.bytes) / 1e6;
  }
  return out << text.str();
}

Result solve(Problem problem, const Sources& sources, const SolveOptions& options, const SetupOptions& setup) {
  problem.shape = grid_shape(problem, sources);
  return Solver(problem, setup).solve(sources, options);
}

Imbalance parse_imbalance(std::string_view name) {
  if (name == "refuse") return Imbalance::refuse;
  if (name == "remove") return Imbalance::remove;
  throw std::invalid_argument("imbalance is '" + std::string(name) + R"('; use "refuse" or "remove")");
}

std::string_view version() { return MULTIRUNG_VERSION; }

std::string_view instruction_set() { return to_string(selected_isa()); }

}  // namespace multirung
