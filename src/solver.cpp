#include <iomanip>
#include <multirung/solver.hpp>
#include <mutex>
#include <ostream>
#include <sstream>

#include "backend/isa.hpp"
#include "grid_solver.hpp"

namespace multirung {
namespace {

GridSolver set_up(const Problem& problem, const SetupOptions& options) {
  const Scheme scheme(options, grid_shape(problem).rank());
  Setup setup(options.threads, options.monitor);
  return {setup.read(problem, scheme.bytes_per_cell()), scheme, setup};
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
  Report solve(std::span<double> u, const Sources& sources, const SolveOptions& options) {
    check(options);
    const std::scoped_lock lock(turn);
    const Triple strides = engine.medium().frame.c_order_strides();
    const bool in_place = strides[2] == 1 && !overlaps(sources.f, u) && !overlaps(sources.value, u) &&
                          !overlaps(sources.guess.value_or(Field{}), u);
    if (in_place) return engine.solve({u.data(), strides[0], strides[1]}, sources, options);
    const CellValues own(engine.medium().n);
    Report report = engine.solve(own.iterate, sources, options);
    engine.copy_out(own.iterate, u);
    return report;
  }

  GridSolver engine;
  std::mutex turn{};
};

Solver::Solver(const Problem& problem, const SetupOptions& options) : state_(new State{set_up(problem, options)}) {}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Result Solver::solve(const Sources& sources, const SolveOptions& options) const {
  Result result{{}, shape(), std::vector<double>(shape().count())};
  static_cast<Report&>(result) = state_->solve(result.u, sources, options);
  if (!result.succeeded()) throw ConvergenceError(std::move(result));
  return result;
}

Report Solver::solve_into(std::span<double> u, const Sources& sources, const SolveOptions& options) const {
  if (std::ssize(u) != shape().count()) {
    throw std::invalid_argument("u has room for " + std::to_string(u.size()) + " values; a grid of shape " +
                                to_string(shape()) + " needs " + std::to_string(shape().count()));
  }
  Report report = state_->solve(u, sources, options);
  if (!report.succeeded()) throw ConvergenceError({std::move(report), shape(), {}});
  return report;
}

const Shape& Solver::shape() const { return state_->engine.medium().frame.shape(); }

std::vector<LevelInfo> Solver::levels() const {
  std::vector<LevelInfo> levels;
  Index visits = 1;
  for (const auto& level : state_->engine.hierarchy().levels) {
    LevelInfo& info = levels.emplace_back(level->info());
    info.visits = visits *= level->repeats();
    if (info.shape.rank() > 0)
      info.shape = state_->engine.medium().frame.to_array_order({info.shape[0], info.shape[1], info.shape[2]});
  }
  return levels;
}

std::ostream& operator<<(std::ostream& out, const Solver& solver) {
  std::ostringstream text;
  text << "Solver on a grid of shape " << to_string(solver.shape())
       << "\nlevel  kind           shape                 unknowns  visits        MB" << std::fixed
       << std::setprecision(2);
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
