#include <iomanip>
#include <multirung/solver.hpp>
#include <mutex>
#include <ostream>
#include <sstream>

#include "backend/isa.hpp"
#include "batch.hpp"
#include "derived/flux.hpp"
#include "derived/gradient.hpp"
#include "living_solver.hpp"

namespace multirung {
namespace {

void require_size(const std::string& name, std::span<double> u, const Shape& shape, Index answers) {
  if (std::ssize(u) == answers * shape.count()) return;
  throw std::invalid_argument(name + " has room for " + std::to_string(u.size()) + " values; a grid of shape " +
                              to_string(shape) + " needs " + std::to_string(shape.count()) +
                              (answers == 1 ? "" : " for each right side"));
}

std::vector<LevelInfo> levels_of(const GridSolver& solver) {
  std::vector<LevelInfo> levels = solver.hierarchy().list();
  for (LevelInfo& info : levels) {
    if (info.shape.rank() > 0)
      info.shape = solver.medium().frame.to_array_order({info.shape[0], info.shape[1], info.shape[2]});
  }
  return levels;
}

}  // namespace

struct Solver::State {
  /// One call at a time, on all ranks together.
  template <class Job>
  auto in_turn(const Job& job) {
    const std::scoped_lock lock(turn);
    return living.ranks().together(job);
  }

  LivingSolver living;
  std::mutex turn{};
  /// A copy, so that a monitor or another thread may ask during a solve.
  std::vector<LevelInfo> levels = levels_of(living.ready());
  std::mutex turn_at_levels{};
};

Solver::Solver(const Problem& problem, const SetupOptions& options) {
  // NOLINTNEXTLINE(modernize-make-unique): it cannot pass a braced list on
  Ranks(problem.block.communicator).together([&] { state_.reset(new State{{problem, options}}); });
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Result Solver::solve(const Sources& sources, const SolveOptions& options) const {
  Result result{{}, shape(), {}};
  static_cast<Report&>(result) = state_->in_turn([&] {
    result.u = zeros(shape().count());
    return state_->living.ready(options.monitor).solve_into(result.u, sources, options);
  });
  if (!result.succeeded()) throw ConvergenceError(std::move(result));
  return result;
}

Report Solver::solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options) const {
  Report report;
  solve_into(u, sources, options, report);
  return report;
}

void Solver::solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options,
                        Report& report) const {
  state_->in_turn([&] {
    require_size("u", u, shape(), 1);
    report = state_->living.ready(options.monitor).solve_into(u, sources, options, std::move(report));
  });
  if (!report.succeeded()) throw ConvergenceError({report, shape(), {}});
}

std::vector<Report> Solver::solve_many(std::span<double> u, std::span<const Sources> batch,
                                       const SolveOptions& options) const {
  return state_->in_turn([&] {
    require_size("u", u, shape(), std::ssize(batch));
    return solve_batch(state_->living, u, batch, options);
  });
}

void Solver::update(const Changes& changes, const Monitor& monitor) {
  state_->in_turn([&] {
    state_->living.update(changes, monitor);
    const std::scoped_lock inner(state_->turn_at_levels);
    state_->levels = levels_of(state_->living.ready());
  });
}

void Solver::precondition(const Field& r, std::span<double> z) const {
  state_->in_turn([&] {
    require_size("z", z, shape(), 1);
    state_->living.ready().precondition(r, z);
  });
}

std::vector<std::uint8_t> Solver::free_cells() const {
  return state_->in_turn([&] { return state_->living.ready().medium().on_host(Medium::Detail::outline).free_mask(); });
}

Flux Solver::flux(const Field& u) const {
  return state_->in_turn([&] { return flux_of(state_->living.ready().medium(), u); });
}

Gradient Solver::gradient(const Field& u, const Field& by_u, const Wanted& wanted, const SolveOptions& options) const {
  if (state_->living.ranks().are_several()) throw std::invalid_argument("gradients are found on one rank only");
  const std::scoped_lock lock(state_->turn);
  return gradient_of(state_->living.ready(options.monitor), u, by_u, wanted, options);
}

const Shape& Solver::shape() const { return state_->living.shape(); }

std::vector<LevelInfo> Solver::levels() const {
  const std::scoped_lock lock(state_->turn_at_levels);
  return state_->levels;
}

std::ostream& operator<<(std::ostream& out, const Solver& solver) {
  return out << "Solver on a grid of shape " << to_string(solver.shape()) << '\n' << to_string(solver.levels());
}

std::string to_string(std::span<const LevelInfo> levels) {
  std::ostringstream text;
  text << "level  kind           shape                 unknowns  visits        MB" << std::fixed
       << std::setprecision(2);
  for (int depth = 0; const LevelInfo& level : levels) {
    text << '\n'
         << std::setw(5) << depth++ << "  " << std::left << std::setw(15) << level.kind << std::setw(19)
         << (level.shape.rank() > 0 ? to_string(level.shape) : "") << std::right << std::setw(11) << level.unknowns
         << std::setw(8) << level.visits << std::setw(10) << static_cast<double>(level.bytes) / 1e6;
  }
  return text.str();
}

Result solve(Problem problem, const Sources& sources, const SolveOptions& options, const SetupOptions& setup) {
  problem.shape = Ranks(problem.block.communicator).together([&] { return grid_shape(problem, sources); });
  SetupOptions once = setup;
  once.updatable = false;
  return Solver(problem, once).solve(sources, options);
}

Imbalance parse_imbalance(std::string_view name) {
  if (name == "refuse") return Imbalance::refuse;
  if (name == "remove") return Imbalance::remove;
  throw std::invalid_argument("imbalance is '" + std::string(name) + R"('; use "refuse" or "remove")");
}

std::string_view version() { return MULTIRUNG_VERSION; }

std::string_view instruction_set() { return to_string(selected_isa()); }

}  // namespace multirung
