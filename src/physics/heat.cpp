// Every stage of both schemes is a step of backward Euler from some base, with one matrix:
//   (inertia + A) next = f + inertia base,  where inertia = rho / (gamma dt).
#include <algorithm>
#include <atomic>
#include <cmath>
#include <multirung/heat.hpp>
#include <numbers>
#include <numeric>
#include <stdexcept>

#include "derived/flux.hpp"
#include "derived/padded_values.hpp"
#include "living_solver.hpp"
#include "physics/ringing.hpp"

namespace multirung {
namespace {

/// The two-stage diagonally implicit Runge-Kutta scheme is L-stable and of second order with this (Alexander, 1977).
constexpr double sdirk_gamma = 1 - std::numbers::sqrt2 / 2;

/// Times that differ by less than this share of a step are the same.
constexpr double slack = 1e-9;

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
  return std::abs(time - steps * dt) <= slack * dt ? (steps + 1) * dt : time + dt;
}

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
        given_({.k = {options.rho}, .c = problem.c}, team_),
        living_(with_inertia(std::move(problem), dt_), updatable(options.setup)) {
    check(options_);
    if (!std::isfinite(time_)) throw std::invalid_argument("time is " + format_number(time_) + "; it must be finite");
    const Medium& medium = living_.ready().medium();
    const FieldRows rho = frame_.view(options.rho, "rho");
    const auto is_bad = [&](const Triple& cell) { return medium.kind(cell) == free_cell && !(inertia_[cell] > 0); };
    if (!clear_inertia_outside(medium))
      frame_.refuse_first(medium.n, is_bad, "rho", rho, "it must be positive and finite in free cells");
    start_from(medium, frame_.view(options.initial, "initial"), free_cell, "the initial u");
    start_from(medium, frame_.view(options.initial_value.value_or(options.initial), "value"), fixed_cell, "value");
    publish();
  }

  HeatStep step(const ForcingAt& forcing, double until) {
    spares_.open();
    double end = step_on(time_, dt_);
    if (!(until > time_)) {
      throw std::invalid_argument("until is " + format_number(until) + "; it must be after the present time, " +
                                  format_number(time_));
    }
    if (!(end > time_)) throw std::invalid_argument("dt is lost in the rounding of the time, " + format_number(time_));
    const double dt = until < end - slack * dt_ ? until - time_ : dt_;
    if (until <= end + slack * dt_) end = until;
    prepare_for(dt);

    HeatStep taken{end};
    const auto stage = [&](double time, const CellValues& base, const CellValues& guess, const CellValues& next) {
      solve(forcing(time), time, base, guess, next, taken);
    };
    if (gamma_ == 1) {
      stage(end, u_, u_, second_);
    } else {
      stage(time_ + gamma_ * dt, u_, u_, first_);
      extrapolate((1 - gamma_) / gamma_, base_);
      extrapolate(1 / gamma_, guess_);
      stage(end, base_, guess_, second_);
      taken.damped = rings({gamma_, u_, first_, second_, inertia_}, living_.ready().medium(), options_.tol, team_);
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

  void set_dt(double dt) { dt_ = checked_dt(dt); }

  [[nodiscard]] double content() {
    const Medium& medium = living_.ready().medium();
    const double sum = team_.sum(u_.values.size(), 1, [&](Index begin, Index end) {
      return Sums{std::inner_product(&u_.values[begin], &u_.values[end], &inertia_.values[begin], 0.0)};
    })[0];
    return sum * gamma_ * matrix_dt_ * medium.spacing[0] * medium.spacing[1] * medium.spacing[2];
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

  void start_from(const Medium& medium, const FieldRows& values, CellKind kind, std::string_view name) {
    std::atomic<bool> has_invalid = false;
    for_each_row(medium.n, team_, [&](Index k, Index j, double* room) {
      const double* row = values.row(k, j, medium.n[2], room);
      for (Index x = 0; x < medium.n[2]; ++x) {
        if (medium.kind({k, j, x}) == kind && !std::isfinite(u_[{k, j, x}] = row[x])) has_invalid = true;
      }
    });
    const auto is_bad = [&](const Triple& cell) { return !std::isfinite(u_[cell]); };
    if (has_invalid) frame_.refuse_first(medium.n, is_bad, name, values, "it must be finite");
  }

  Problem with_inertia(Problem problem, double dt) {
    problem.c = find_inertia(dt);
    return problem;
  }

  /// Returns c + inertia. A rho that is not valid gives an inertia of 0.
  Field find_inertia(double dt) {
    const FieldRows rho = frame_.view(given_.problem().k[0], "rho");
    const FieldRows c = frame_.view(given_.problem().c, "c");
    const Index length = frame_.extents()[2];
    for_each_row(frame_.extents(), team_, [&](Index k, Index j, double* room) {
      double* inertia = inertia_.iterate.row(k, j);
      const double* row = rho.row(k, j, length, room);
      std::transform(row, row + length, inertia,
                     [&](double own) { return own > 0 && std::isfinite(own) ? own / (gamma_ * dt) : 0; });
      std::transform(inertia, inertia + length, c.row(k, j, length, room), source_.iterate.row(k, j), std::plus());
    });
    return rho.is_constant() && c.is_constant() ? Field(source_.values[0]) : field_of(source_, frame_);
  }

  /// Returns whether every free cell has some.
  bool clear_inertia_outside(const Medium& medium) {
    bool is_valid = true;
    for_each_cell(medium.n, [&](const Triple& cell) {
      if (medium.kind(cell) != free_cell) inertia_[cell] = 0;
      is_valid &= medium.kind(cell) != free_cell || inertia_[cell] > 0;
    });
    return is_valid;
  }

  void prepare_for(double dt) {
    if (dt == matrix_dt_) return;
    const auto settle = [&] { clear_inertia_outside(living_.ready().medium()); };
    try {
      living_.update({.c = find_inertia(dt)}, options_.monitor);
    } catch (...) {
      find_inertia(matrix_dt_);
      settle();
      throw;
    }
    matrix_dt_ = dt;
    settle();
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
    const auto context = [&] { return "at time " + format_number(time) + ": "; };
    try {
      if (!forcing.sides.empty()) living_.update({.sides = forcing.sides}, options_.monitor);
      const FieldRows f = frame_.view(forcing.f, "f");
      for_each_row(frame_.extents(), team_, [&, length = frame_.extents()[2]](Index k, Index j, double* room) {
        const double* row = f.row(k, j, length, room);
        const double* inertia = inertia_.iterate.row(k, j);
        const double* from = base.iterate.row(k, j);
        double* to = source_.iterate.row(k, j);
        for (Index x = 0; x < length; ++x) to[x] = row[x] + inertia[x] * from[x];
      });
      // A short step changes u by less than the tolerance, and must still change it.
      const Terms terms{.least_fall = std::sqrt(options_.tol)};
      const Sources sources{field_of(source_, frame_), forcing.value, field_of(guess, frame_)};
      report_ = living_.ready(options_.monitor).solve(next.iterate, sources, options_, terms, std::move(report_));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(context() + error.what());
    }
    if (!report_.succeeded()) throw ConvergenceError({report_, shape(), {}}, context());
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
  double time_;
  KeptProblem given_;  ///< Holds rho as its k, and c.
  CellValues u_{frame_.extents()};
  CellValues first_{frame_.extents()};
  CellValues second_{frame_.extents()};
  CellValues base_{frame_.extents()};
  CellValues guess_{frame_.extents()};
  CellValues inertia_{frame_.extents()};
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
