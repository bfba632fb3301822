// Every stage of both schemes is a step of backward Euler from some base, with one matrix:
//   (inertia + A) next = f + inertia base,  where inertia = rho / (gamma dt).
#include <algorithm>
#include <cmath>
#include <multirung/heat.hpp>
#include <mutex>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "backend/loops.hpp"
#include "context.hpp"
#include "derived/flux.hpp"
#include "living_solver.hpp"
#include "physics/clock.hpp"
#include "physics/inertia.hpp"
#include "physics/ringing.hpp"

namespace multirung {
namespace {

/// The two-stage diagonally implicit Runge-Kutta scheme is L-stable and of second order with this (Alexander, 1977).
constexpr double sdirk_gamma = 1 - std::numbers::sqrt2 / 2;

double gamma_of(const std::string& scheme) {
  if (scheme == "sdirk2") return sdirk_gamma;
  if (scheme == "backward-euler") return 1;
  throw std::invalid_argument("scheme is '" + scheme + R"('; use "sdirk2" or "backward-euler")");
}

double checked_dt(double dt) {
  if (dt > 0 && std::isfinite(dt)) return dt;
  throw std::invalid_argument("dt is " + format_number(dt) + "; it must be positive and finite");
}

/// Multiples of dt stay so, free of the rounding that sums would gather.
double step_on(double time, double dt) {
  const double steps = std::round(time / dt);
  return std::abs(time - steps * dt) <= slack_at(time, dt) ? (steps + 1) * dt : time + dt;
}

std::string format_time(double time) { return format_number(time, 13); }

Shape shape_of(const Problem& problem, const HeatOptions& options, const Team& team) {
  team.ranks().require_same("dt, the time or the scheme",
                            std::array{options.dt, options.time, gamma_of(options.scheme)});
  team.ranks().require_same("rho: it must be an array on all of them, or else one number",
                            std::array{options.rho.is_constant() ? options.rho.constant() : infinite<double>});
  const Shape shape = grid_shape(problem, {options.initial, options.rho});
  require_room(shape, Medium::bytes_per_cell(problem) + 9 * sizeof(double), team);
  return shape;
}

/// Copies the values of the cells of one kind. Returns how many are not finite.
MULTIRUNG_LOOP Sums copy_kind(const MediumView& medium, const FieldRows& given, CellKind kind, Iterate u,
                              const Segment& cells) {
  const double* values = given.read(cells);
  Sums invalid{};
  for (Index x = 0; x < cells.count; ++x) {
    if (medium.kind(cells.cell(x)) != kind) continue;
    u[cells.cell(x)] = values[x];
    if (!std::isfinite(values[x])) ++invalid[0];
  }
  return invalid;
}

MULTIRUNG_LOOP void move_towards(const double* u, const double* first, double factor, double* to, Index begin,
                                 Index end) {
  for (Index i = begin; i < end; ++i) to[i] = u[i] + factor * (first[i] - u[i]);
}

}  // namespace

class Heat::State {
 public:
  State(Problem problem, const HeatOptions& options)
      : team_(options.setup.threads, &spares_, open_device(options.setup.device), Ranks(problem.block.communicator)),
        frame_(problem.shape = shape_of(problem, options, team_), problem.block),
        gamma_(gamma_of(options.scheme)),
        options_(options.solve),
        dt_(checked_dt(options.dt)),
        time_(options.time),
        sides_({.sides = problem.sides.empty() ? std::vector<Sides>(1) : problem.sides}, team_),
        inertia_(frame_, options.rho, problem.c, gamma_, team_),
        living_(with_changes(std::move(problem), {.c = inertia_.set(dt_, source_)}), updatable(options.setup)) {
    check(options_);
    if (!std::isfinite(time_)) throw std::invalid_argument("time is " + format_number(time_) + "; it must be finite");
    const Medium& medium = living_.ready().medium();
    inertia_.check(medium);
    const Field value = options.initial_value.value_or(options.initial);
    Frame::require_shape(options.initial, "initial", shape());
    start_from(medium, options.initial, free_cell, "the initial u");
    start_from(medium, value, fixed_cell, "value");
  }

  HeatStep step(const ForcingAt& forcing, double until) {
    try {
      const HeatStep taken = ranks().together([&] { return try_step(forcing, until); });
      if (std::exchange(has_new_sides_, false)) sides_.apply({.sides = living_.problem().sides}, team_);
      return taken;
    } catch (...) {
      if (std::exchange(has_new_sides_, false)) living_.update({.sides = sides_.problem().sides}, {});
      throw;
    }
  }

  [[nodiscard]] const Ranks& ranks() const { return team_.ranks(); }

  void set_dt(double dt) {
    ranks().together([&] { ranks().require_same("dt", std::array{checked_dt(dt)}); });
    dt_ = dt;
  }

  [[nodiscard]] double content() {
    if (matrix_dt_ == 0) prepare_for(working_dt_);
    const Medium& medium = living_.ready().medium();
    return inertia_.content(u_) * medium.spacing[0] * medium.spacing[1] * medium.spacing[2];
  }

  [[nodiscard]] Flux flux() { return flux_of(living_.ready().medium(), field_of(u_, frame_)); }
  [[nodiscard]] const Shape& shape() const { return frame_.shape(); }
  [[nodiscard]] double time() const { return time_; }
  void copy_u(std::span<double> to) const {
    if (std::ssize(to) == shape().count()) return copy_out(u_.iterate, frame_, team_, to);
    throw std::invalid_argument("u has room for " + std::to_string(to.size()) + " values, and the grid has " +
                                std::to_string(shape().count()));
  }

  [[nodiscard]] std::span<const double> u() {
    if (team_.device() == nullptr && frame_.is_in_c_order({u_.iterate.plane, u_.iterate.pitch, 1}))
      return u_.values.values();
    std::call_once(*is_copied_, [&] {
      in_c_order_.resize(u_.values.size());
      copy_u(in_c_order_);
    });
    return in_c_order_;
  }

 private:
  static SetupOptions updatable(SetupOptions options) {
    options.updatable = true;
    return options;
  }

  HeatStep try_step(const ForcingAt& forcing, double until) {
    spares_.open();
    ranks().require_same("the time that they step to", std::array{until});
    double end = step_on(time_, dt_);
    if (!(until > time_)) {
      throw std::invalid_argument("until is " + format_time(until) + "; it must be after the present time, " +
                                  format_time(time_));
    }
    if (dt_ < 50 * rounding_of(time_))
      throw std::invalid_argument("dt is lost in the rounding of the time, " + format_time(time_));
    const double slack = slack_at(end, dt_);
    const double dt = until < end - slack ? until - time_ : dt_;
    if (until <= end + slack) end = until;
    prepare_for(dt);

    HeatStep taken{end};
    const auto stage = [&](double time, const CellValues& base, const CellValues& guess, const CellValues& next) {
      // Just before the time, so that a jump at the end of the step belongs to the next, however it is written.
      solve(forcing(time - 2 * rounding_of(time)), time, base, guess, next, taken);
    };
    if (gamma_ == 1) {
      stage(end, u_, u_, second_);
    } else {
      stage(time_ + gamma_ * dt, u_, u_, first_);
      extrapolate((1 - gamma_) / gamma_, base_);
      extrapolate(1 / gamma_, guess_);
      stage(end, base_, guess_, second_);
      const Stages stages{gamma_, u_.values.data(), first_.values.data(), second_.values.data(),
                          inertia_.values().values.data()};
      taken.damped = rings(stages, living_.ready().medium(), options_.tol);
    }
    if (taken.damped) {
      // Part of the first stage and three more like it fill the step. None of them can overshoot.
      extrapolate(1 / gamma_ - 3, base_);
      stage(end - 2 * gamma_ * dt, base_, first_, guess_);
      stage(end - gamma_ * dt, guess_, guess_, first_);
      stage(end, first_, first_, second_);
    }
    team_.wait();
    std::swap(u_, second_);
    time_ = end;
    is_copied_.emplace();
    return taken;
  }

  void start_from(const Medium& medium, const Field& given, CellKind kind, std::string_view name) {
    const Held shown = Held::for_kernels(given, team_);
    if (over_cells<copy_kind>(team_, medium.n, medium, frame_.view(shown, name), kind, u_.iterate)[0] == 0) return;
    const Medium& host = medium.on_host(Medium::Detail::outline);
    const Held held = Held::on_host(given, team_);
    const FieldRows values = frame_.view(held, name);
    const auto is_bad = [&](const Triple& cell) { return host.kind(cell) == kind && !std::isfinite(values.at(cell)); };
    frame_.refuse_first(medium.n, is_bad, name, values, "it must be finite");
  }

  void prepare_for(double dt) {
    if (dt == matrix_dt_) return;
    matrix_dt_ = 0;  // Until it has succeeded, no step may use the matrix.
    living_.update({.c = inertia_.set(dt, source_)}, options_.monitor);
    inertia_.check(living_.ready().medium());
    matrix_dt_ = working_dt_ = dt;
  }

  /// to = u + factor (first - u)
  void extrapolate(double factor, const CellValues& to) const {
    over_range<move_towards>(team_, to.values.size(), 1, u_.values.data(), first_.values.data(), factor,
                             to.values.data());
  }

  void solve(const Forcing& forcing, double time, const CellValues& base, const CellValues& guess,
             const CellValues& next, HeatStep& taken) {
    const auto context = [&] { return "at time " + format_time(time) + ": "; };
    try {
      const bool has_sides = ranks().any(!forcing.sides.empty());
      has_new_sides_ |= has_sides;
      if (has_sides) living_.update({.sides = forcing.sides}, options_.monitor);
      inertia_.add_to(forcing.f, base, source_);
      // A short step changes u by less than the tolerance, and must still change it.
      const Terms terms{.least_fall = std::sqrt(options_.tol)};
      const Sources sources{field_of(source_, frame_), forcing.value, field_of(guess, frame_)};
      report_ = living_.ready(options_.monitor).solve(next.iterate, sources, options_, terms, std::move(report_));
    } catch (const std::invalid_argument& error) {
      throw_within(context(), error);
    }
    if (!report_.succeeded()) throw ConvergenceError({report_, shape(), {}}, context());
    inertia_.keep_heat(living_.ready().medium(), source_, next);
    ++taken.solves;
    taken.iterations += report_.iterations;
  }

  Spares spares_;
  Team team_;
  Frame frame_;
  double gamma_;
  SolveOptions options_;
  double dt_;
  double matrix_dt_ = dt_;
  double working_dt_ = dt_;  ///< The latest for which the matrix could be made.
  double time_;
  KeptProblem sides_;  ///< Those that the last step ended with.
  bool has_new_sides_ = false;
  Inertia inertia_;
  CellValues u_{frame_.extents(), team_};
  CellValues first_{frame_.extents(), team_};
  CellValues second_{frame_.extents(), team_};
  CellValues base_{frame_.extents(), team_};
  CellValues guess_{frame_.extents(), team_};
  CellValues source_{frame_.extents(), team_};
  std::vector<double> in_c_order_;  ///< On the host. Empty if `u_` already is both.
  std::optional<std::once_flag> is_copied_{std::in_place};
  LivingSolver living_;
  Report report_;
};

Heat::Heat(const Problem& problem, const HeatOptions& options) {
  Ranks(problem.block.communicator).together([&] { state_ = std::make_unique<State>(problem, options); });
}
Heat::Heat(Heat&& other) noexcept = default;
Heat& Heat::operator=(Heat&& other) noexcept = default;
Heat::~Heat() = default;

HeatStep Heat::step(const ForcingAt& forcing, double until) { return state_->step(forcing, until); }

HeatStep Heat::step(const Forcing& forcing, double until) {
  return state_->step([&](double) { return forcing; }, until);
}

void Heat::set_dt(double dt) { state_->set_dt(dt); }
const Shape& Heat::shape() const { return state_->shape(); }
double Heat::time() const { return state_->time(); }
std::span<const double> Heat::u() const { return state_->u(); }
void Heat::copy_u(std::span<double> to) const { state_->copy_u(to); }
double Heat::content() const {
  return state_->ranks().together([&] { return state_->content(); });
}
Flux Heat::flux() const {
  return state_->ranks().together([&] { return state_->flux(); });
}

}  // namespace multirung
