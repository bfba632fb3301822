// Every stage of both schemes is a step of backward Euler from some base, with one matrix:
//   (inertia + A) next = f + inertia base,  where inertia = rho / (gamma dt).
#include <algorithm>
#include <atomic>
#include <cmath>
#include <multirung/heat.hpp>
#include <numbers>
#include <stdexcept>
#include <utility>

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

Shape shape_of(const Problem& problem, const HeatOptions& options) {
  const Shape shape = grid_shape(problem, {options.initial, options.rho});
  require_room(shape, Medium::bytes_per_cell(problem) + 9 * sizeof(double));
  return shape;
}

}  // namespace

class Heat::State {
 public:
  State(Problem problem, const HeatOptions& options)
      : frame_(problem.shape = shape_of(problem, options)),
        team_(options.setup.threads, &spares_),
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
    start_from(medium, frame_.view(options.initial, "initial"), free_cell, "the initial u");
    start_from(medium, frame_.view(options.initial_value.value_or(options.initial), "value"), fixed_cell, "value");
    publish();
  }

  HeatStep step(const ForcingAt& forcing, double until) {
    try {
      const HeatStep taken = try_step(forcing, until);
      if (std::exchange(has_new_sides_, false)) sides_.apply({.sides = living_.problem().sides}, team_);
      return taken;
    } catch (...) {
      if (std::exchange(has_new_sides_, false)) living_.update({.sides = sides_.problem().sides}, {});
      throw;
    }
  }

  void set_dt(double dt) { dt_ = checked_dt(dt); }

  [[nodiscard]] double content() {
    if (matrix_dt_ == 0) prepare_for(working_dt_);
    const Medium& medium = living_.ready().medium();
    return inertia_.content(u_) * medium.spacing[0] * medium.spacing[1] * medium.spacing[2];
  }

  [[nodiscard]] Flux flux() { return flux_of(living_.ready().medium(), field_of(u_, frame_), team_); }
  [[nodiscard]] const Shape& shape() const { return frame_.shape(); }
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] std::span<const double> u() const {
    return in_c_order_.empty() ? std::span(u_.values.data(), u_.values.size()) : std::span(in_c_order_);
  }

 private:
  static SetupOptions updatable(SetupOptions options) {
    options.updatable = true;
    return options;
  }

  HeatStep try_step(const ForcingAt& forcing, double until) {
    spares_.open();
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
      taken.damped =
          rings({gamma_, u_, first_, second_, inertia_.values()}, living_.ready().medium(), options_.tol, team_);
    }
    if (taken.damped) {
      // Part of the first stage and three more like it fill the step. None of them can overshoot.
      extrapolate(1 / gamma_ - 3, base_);
      stage(end - 2 * gamma_ * dt, base_, first_, guess_);
      stage(end - gamma_ * dt, guess_, guess_, first_);
      stage(end, first_, first_, second_);
    }
    std::swap(u_, second_);
    time_ = end;
    publish();
    return taken;
  }

  void start_from(const Medium& medium, const FieldRows& values, CellKind kind, std::string_view name) {
    std::atomic<bool> has_invalid = false;
    team_.share_rows(medium.n, [&](Index k, Index j, double* room) {
      const double* row = values.row(k, j, medium.n[2], room);
      for (Index x = 0; x < medium.n[2]; ++x) {
        if (medium.kind({k, j, x}) == kind && !std::isfinite(u_[{k, j, x}] = row[x])) has_invalid = true;
      }
    });
    const auto is_bad = [&](const Triple& cell) { return !std::isfinite(u_[cell]); };
    if (has_invalid) frame_.refuse_first(medium.n, is_bad, name, values, "it must be finite");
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
    team_.share(to.values.size(), 1, [&](Index begin, Index end) {
      std::transform(&u_.values[begin], &u_.values[end], &first_.values[begin], &to.values[begin],
                     [=](double u, double first) { return u + factor * (first - u); });
    });
  }

  void solve(const Forcing& forcing, double time, const CellValues& base, const CellValues& guess,
             const CellValues& next, HeatStep& taken) {
    const auto context = [&] { return "at time " + format_time(time) + ": "; };
    try {
      has_new_sides_ |= !forcing.sides.empty();
      if (!forcing.sides.empty()) living_.update({.sides = forcing.sides}, options_.monitor);
      inertia_.add_to(forcing.f, base, source_);
      // A short step changes u by less than the tolerance, and must still change it.
      const Terms terms{.least_fall = std::sqrt(options_.tol)};
      const Sources sources{field_of(source_, frame_), forcing.value, field_of(guess, frame_)};
      report_ = living_.ready(options_.monitor).solve(next.iterate, sources, options_, terms, std::move(report_));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(context() + error.what());
    }
    if (!report_.succeeded()) throw ConvergenceError({report_, shape(), {}}, context());
    inertia_.keep_heat(living_.ready().medium(), source_, next);
    ++taken.solves;
    taken.iterations += report_.iterations;
  }

  void publish() {
    const Triple& n = frame_.extents();
    const Triple strides = frame_.c_order_strides();
    const auto is_natural = [&](int axis, Index stride) { return n[axis] == 1 || strides[axis] == stride; };
    if (is_natural(0, n[1] * n[2]) && is_natural(1, n[2]) && is_natural(2, 1)) return;
    in_c_order_.resize(u_.values.size());
    living_.ready().copy_out(u_.iterate, in_c_order_);
  }

  Frame frame_;
  Spares spares_;
  Team team_;
  double gamma_;
  SolveOptions options_;
  double dt_;
  double matrix_dt_ = dt_;
  double working_dt_ = dt_;  ///< The latest for which the matrix could be made.
  double time_;
  KeptProblem sides_;  ///< Those that the last step ended with.
  bool has_new_sides_ = false;
  Inertia inertia_;
  CellValues u_{frame_.extents()};
  CellValues first_{frame_.extents()};
  CellValues second_{frame_.extents()};
  CellValues base_{frame_.extents()};
  CellValues guess_{frame_.extents()};
  CellValues source_{frame_.extents()};
  std::vector<double> in_c_order_;  ///< Empty if `u_` already is.
  LivingSolver living_;
  Report report_;
};

Heat::Heat(const Problem& problem, const HeatOptions& options) : state_(std::make_unique<State>(problem, options)) {}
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
double Heat::content() const { return state_->content(); }
Flux Heat::flux() const { return state_->flux(); }

}  // namespace multirung
