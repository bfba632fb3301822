#include "blackbox/routed_solve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "grid/frame.hpp"
#include "iterate/conjugate_gradient.hpp"
#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "methods/guarded_solve.hpp"
#include "methods/model_weights.hpp"

namespace multirung::sparse {
namespace {

/// A power of two that brings b to the square root of A's scale, so that the squares of r and of u both stay in range.
double factor_for(std::span<const double> b, double scale) {
  double largest = 0;
  for (const double value : b) largest = std::max(largest, std::abs(value));
  return largest > 0 ? std::ldexp(1.0, std::clamp(std::ilogb(scale) / 2 - std::ilogb(largest), -1000, 1000)) : 1;
}

void scale_into(double factor, std::span<const double> from, double* to) {
  std::ranges::transform(from, to, [=](double value) { return factor * value; });
}

class RoutedSolve {
 public:
  RoutedSolve(Routes& routes, std::span<const double> b, std::span<const double> guess, const SolveOptions& options)
      : routes_(routes),
        A_(routes.A),
        b_(b),
        guess_(guess),
        options_(options),
        factor_(factor_for(b, routes.survey.scale)),
        profile_(routes.profile) {
    result_.shape = {A_.rows()};
    result_.u = zeros(A_.rows());
    result_.history = {0};
  }

  Result run() && {
    while (const std::optional<Route> next = attempt()) {
      const auto timer = profile_.time(0, "set-up again");
      routes_.take(*next, options_.monitor);
      result_.fallback = "multigrid was too slow, and at iteration " + std::to_string(result_.iterations) +
                         (next == Route::cholesky ? " the matrix was factorised" : " smoothed aggregation took over");
    }
    std::vector<double>& u = result_.u;
    scale_into(1 / factor_, u, u.data());
    if (result_.succeeded() && std::ranges::any_of(u, [](double value) { return std::isinf(value); })) {
      throw std::invalid_argument("the answer is too large for double precision; change the units");
    }
    constexpr std::array names{"amg", "amg", "cholesky", "given"};
    result_.method = names[static_cast<int>(routes_.present())];
    result_.sealed_regions = routes_.null_space.sealed_parts();
    result_.nullity = routes_.null_space.dimension();
    result_.warning = warning();
    result_.profile = profile_.timings();
    return std::move(result_);
  }

 private:
  /// Solves from the guess. Returns the route to try next, if there should be one.
  std::optional<Route> attempt() {
    const Buffer<double> b(A_.rows());
    scale_into(factor_, b_, b.data());
    result_.removed_imbalance = routes_.null_space.balance(b.data(), options_.imbalance);
    const double length = norm(b.values());
    std::ranges::fill(result_.u, 0);
    if (length == 0) {
      result_.reason = Reason::converged;
      result_.residual = result_.error_estimate = result_.history.back() = 0;
      return std::nullopt;
    }
    scale_into(factor_, guess_, result_.u.data());

    const bool is_network = routes_.present() == Route::network;
    const auto judge = [&](double energy, double size) {
      if (energy < -doubtful_energy * routes_.survey.scale * size * size) refuse_indefinite("x'Ax < 0 for some x");
    };
    const Equations equations{.A = A_,
                              .b = b.data(),
                              .u = result_.u.data(),
                              .profile = profile_,
                              .row_sums = is_network ? routes_.survey.row_sums.data() : nullptr,
                              .project = [&](double* x) { routes_.null_space.project(x); },
                              .judge = judge,
                              .settled_residual = routes_.may_hide_null_vectors() ? options_.tol * length : 0};
    if (!is_network) {
      MatrixSystem system(equations, routes_.correction());
      return iterate(system, system, goal_for(length));
    }
    NetworkSystem system(equations, routes_.survey, routes_.network());
    const Model model;
    Cycle cycle(routes_.network().hierarchy, model.weights().cycle, profile_);
    return iterate(system, cycle, goal_for(length));
  }

  [[nodiscard]] Goal goal_for(double length) const {
    const Route route = routes_.present();
    // In single precision, rounding in the strong parts of the residual can hide what is wrong in the weak. And a solve
    // of few steps may end before a true residual has replaced the recurrence's.
    const bool is_short = route == Route::cholesky || options_.tol > 1e-5;
    Goal goal{length, options_.tol, 100 * options_.tol,
              is_short || (route == Route::network && routes_.survey.range > 1e6)};
    goal.may_be_weak = route != Route::cholesky;
    if (route == Route::smoothed) goal.patience = 200;
    if (route == Route::given) goal.patience = static_cast<int>(std::clamp<Index>(A_.rows(), 200, 10'000));
    return goal;
  }

  std::optional<Route> iterate(System& system, multirung::Correction& B, const Goal& goal) {
    const TrueNorms start = system.recompute_residual(0);
    if (!std::isfinite(start.residual)) throw std::invalid_argument("guess is too large beside b; leave it out");
    Report& report = result_;
    const double start_residual = report.history.back() = start.residual / goal.right_side_norm;
    const int first = report.iterations;
    const int limit = options_.max_iterations.value_or(
        routes_.present() == Route::given ? std::numeric_limits<int>::max() : first + usual_iteration_limit);

    std::optional<Route> next;
    const auto is_outrun = [&](const Report& so_far) {
      const int spent = so_far.iterations - first;
      if (spent < 20 || spent % 10 != 0) return false;
      // The forecast is that the residual and the error go on falling as the residual has.
      const double rate = std::log(start_residual / so_far.history.back()) / spent;
      const double fall = std::log(std::max(so_far.history.back() / goal.residual, so_far.error_estimate / goal.error));
      next = routes_.better(spent, rate > 0 ? fall / rate : infinite<double>);
      return next.has_value();
    };
    const GivesUp gives_up = is_outrun;
    report = conjugate_gradient(system, B, start, goal, limit, options_.monitor, std::move(report), &gives_up);
    if (report.reason == Reason::converged || next) return next;

    // The floor rises with u, and is no excuse if u has only run off along a null vector.
    const bool has_run_off = is_null(result_.u);
    if (has_run_off && report.succeeded()) report.reason = Reason::stalled;
    // No route can do better than the rounding of u.
    if (report.succeeded() || (!has_run_off && report.error_estimate < 1e-14)) return std::nullopt;
    if (report.iterations != options_.max_iterations) next = routes_.better(infinite<double>, infinite<double>);
    const double least = std::ranges::min(report.history);
    if (!next && has_run_off && least > goal.residual) refuse_runaway();
    return next;
  }

  [[nodiscard]] bool is_null(std::span<const double> x) const {
    const std::vector<double> product = A_ * x;
    const double energy = std::transform_reduce(x.begin(), x.end(), product.begin(), 0.0);
    return std::abs(energy) < null_energy * diagonal_energy(A_, [&](Index i) { return x[i]; });
  }

  [[noreturn]] void refuse_runaway() const {
    const Index count = routes_.null_space.dimension() + routes_.unfound();
    refuse_inconsistent("the iteration runs off along a null vector; balance b, " +
                        (routes_.unfound() > 0
                             ? "since the " + std::to_string(count) + " null vectors are too many to find"
                             : "since this method cannot find the null vectors"));
  }

  [[nodiscard]] std::string warning() const {
    if (result_.reason == Reason::stalled) {
      return routes_.present() == Route::given
                 ? "the preconditioner may be unsymmetric, singular or indefinite, or b outside the range of A"
                 : "the matrix may be too nearly singular or slightly indefinite, or b outside its range";
    }
    if (result_.reason != Reason::rounding_floor || result_.residual < 1e-5) return {};
    return "the matrix is so nearly singular that rounding the answer leaves a residual of " +
           format_number(result_.residual, 2);
  }

  Routes& routes_;
  const Matrix& A_;
  std::span<const double> b_;
  std::span<const double> guess_;
  const SolveOptions& options_;
  /// The system that is solved has b and u multiplied by this.
  double factor_;
  Profile profile_;
  Result result_;
};

}  // namespace

Result routed_solve(Routes& routes, std::span<const double> b, std::span<const double> guess,
                    const SolveOptions& options) {
  return RoutedSolve(routes, b, guess, options).run();
}

}  // namespace multirung::sparse
