#include <algorithm>
#include <cmath>
#include <limits>
#include <multirung/sparse.hpp>
#include <mutex>
#include <ostream>

#include "blackbox/network_route.hpp"
#include "blackbox/null_space.hpp"
#include "grid_solver.hpp"
#include "iterate/conjugate_gradient.hpp"
#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "methods/guarded_solve.hpp"
#include "methods/model_weights.hpp"
#include "subspace/amg.hpp"
#include "subspace/exact.hpp"

namespace multirung::sparse {
namespace {

/// From the quickest to the surest. A solve that fails on one goes on to the next, and so do all later solves.
enum class Route { network, smoothed, cholesky, given };

/// In iterations of smoothed aggregation, with its set-up.
constexpr double usual_solve = 30;

/// If the residual and the error go on falling as they have since iteration `first`.
double iterations_to_go(const Report& report, int first, const Goal& goal) {
  const double rate = std::log(report.history[first] / report.history.back()) / (report.iterations - first);
  const double fall = std::log(std::max(report.history.back() / goal.residual, report.error_estimate / goal.error));
  return rate > 0 ? fall / rate : infinite<double>;
}

const Matrix& checked(const Matrix& A, Profile& profile) {
  const auto timer = profile.time(0, "check symmetry");
  require_symmetric(A);
  return A;
}

/// A power of two that brings b to the square root of A's scale, so that the squares of r and of u both stay in range.
int exponent_for(std::span<const double> b, double scale) {
  double largest = 0;
  for (const double value : b) largest = std::max(largest, std::abs(value));
  return largest > 0 ? std::clamp(std::ilogb(scale) / 2 - std::ilogb(largest), -1000, 1000) : 0;
}

void scale_into(double factor, std::span<const double> from, double* to) {
  std::transform(from.begin(), from.end(), to, [=](double value) { return factor * value; });
}

}  // namespace

class Solver::State {
 public:
  State(const Matrix& A, const SetupOptions& options)
      : A_(checked(A, profile_)),
        survey_(A),
        null_space_(A, survey_),
        near_null_(options.near_null.begin(), options.near_null.end()),
        may_factorise_(options.method != "amg") {
    if (may_factorise_ && options.method != "auto" && options.method != "cholesky") {
      throw std::invalid_argument("method is '" + options.method + R"('; use "auto", "amg" or "cholesky")");
    }
    require_near_null(near_null_, A.rows());
    null_space_.add_if_null(A, near_null_);
    take(options.method == "cholesky" ? Route::cholesky : first_route(), options.monitor);
    setup_seconds_ = since_start_.seconds();
  }

  explicit State(const Correction& B)
      : A_(checked(B.matrix(), profile_)), survey_(A_), null_space_(A_, survey_), route_(Route::given), B_(B) {
    levels_ = {{"given", {}, A_.rows(), 1, 0}};
    setup_seconds_ = since_start_.seconds();
  }

  Result solve(std::span<const double> b, const SolveOptions& options, std::span<const double> guess) {
    check(options);
    require_vector(b, "b", A_.rows());
    if (!guess.empty()) require_vector(guess, "guess", A_.rows());
    const std::scoped_lock lock(turn_);
    const Stopwatch stopwatch;
    Result result;
    result.shape = {A_.rows()};
    result.u = zeros(A_.rows());
    Profile profile = profile_;
    const Job job{b, guess, options, std::ldexp(1.0, exponent_for(b, survey_.scale)), profile};
    while (const std::optional<Route> next = attempt(job, result)) {
      if (result.fallback.empty()) {
        result.fallback = "multigrid was too slow, and at iteration " + std::to_string(result.iterations) + " ";
      }
      const auto timer = profile.time(0, "set-up again");
      take(*next, options.monitor);
    }
    if (!result.fallback.empty()) {
      result.fallback += route_ == Route::cholesky ? "the matrix was factorised" : "smoothed aggregation took over";
    }
    scale_into(1 / job.factor, result.u, result.u.data());
    if (result.succeeded() && std::any_of(result.u.begin(), result.u.end(), [](double u) { return std::isinf(u); })) {
      throw std::invalid_argument("the answer is too large for double precision; change the units");
    }
    result.method = route_ == Route::given ? "given" : route_ == Route::cholesky ? "cholesky" : "amg";
    result.sealed_regions = null_space_.blocks();
    result.nullity = null_space_.dimension();
    result.setup_seconds = setup_seconds_;
    result.solve_seconds = stopwatch.seconds();
    result.profile = profile.timings();
    if (!result.succeeded()) fail(std::move(result));
    return result;
  }

  [[nodiscard]] std::vector<LevelInfo> levels() {
    const std::scoped_lock lock(turn_at_levels_);
    return levels_;
  }

 private:
  struct Job {
    std::span<const double> b;
    std::span<const double> guess;
    const SolveOptions& options;
    /// The system that is solved has b and u multiplied by this.
    double factor;
    Profile& profile;
  };

  Route first_route() {
    constexpr Index least_network = 2000;
    const bool is_network = survey_.is_network && near_null_.empty();
    if (is_network && (A_.rows() >= least_network || (!may_factorise_ && A_.rows() > 0))) return Route::network;
    // To plan the factorisation of a large matrix may take as long as to solve it by multigrid.
    constexpr Index most_to_plan = 500'000;
    return A_.entries() <= most_to_plan && would_factorise(usual_solve) ? Route::cholesky : Route::smoothed;
  }

  /// Whether that is allowed, and quicker than so many iterations of smoothed aggregation.
  bool would_factorise(double iterations) {
    constexpr double multiplications_per_entry = 200;
    return may_factorise_ &&
           plan().multiplications <= iterations * multiplications_per_entry * static_cast<double>(A_.entries()) &&
           can_factorise(plan());
  }

  Elimination& plan() {
    if (!plan_) plan_ = Elimination::plan(A_);
    return *plan_;
  }

  /// If it throws, the solver is as it was.
  void take(Route route, const Monitor& monitor) {
    const auto pause = [&] {
      if (monitor) monitor({});
    };
    std::vector<LevelInfo> levels;
    if (route == Route::network) {
      levels = network_.emplace(A_, survey_, profile_, pause).hierarchy.list();
    } else if (route == Route::smoothed) {
      B_ = smoothed_aggregation(A_, near_null_, levels, pause);
    } else {
      plan();
      const auto exact = std::make_shared<const Exact>(A_, Factorisation(A_, *std::exchange(plan_, {}), pause));
      if (const std::optional<Index> row = exact->factors.indefinite_at()) {
        refuse_indefinite("its factorisation meets a negative pivot at row " + std::to_string(*row));
      }
      null_space_.complete(exact->factors);
      levels = {{"direct", {}, A_.rows(), 1, exact->factors.bytes()}};
      B_ = Correction(exact);
    }
    if (route != Route::network) network_.reset();
    route_ = route;
    const std::scoped_lock lock(turn_at_levels_);
    levels_ = std::move(levels);
  }

  /// Solves from the guess, by the present route. Returns the route to try next, if there should be one.
  std::optional<Route> attempt(const Job& job, Result& result) {
    const Buffer<double> b(A_.rows());
    scale_into(job.factor, job.b, b.data());
    result.removed_imbalance = null_space_.balance(b.data(), job.options.imbalance);
    const double length = norm(b.values());
    std::fill(result.u.begin(), result.u.end(), 0);
    if (result.history.empty()) result.history.push_back(0);
    if (length == 0) {
      result.reason = Reason::converged;
      result.residual = result.error_estimate = 0;
      return std::nullopt;
    }
    scale_into(job.factor, job.guess, result.u.data());

    const auto judge = [&](double energy, double norm) {
      if (energy < -doubtful_energy * survey_.scale * norm * norm) refuse_indefinite("x'Ax is negative for some x");
    };
    const Equations equations{A_,
                              b.data(),
                              result.u.data(),
                              job.profile,
                              route_ == Route::network ? survey_.row_sums.data() : nullptr,
                              [&](double* u) { null_space_.project(u); },
                              judge};
    if (route_ != Route::network) {
      MatrixSystem system(equations, *B_);
      return iterate(system, system, length, job.options, result);
    }
    NetworkSystem system(equations, survey_, *network_);
    const Model model;
    Cycle cycle(network_->hierarchy, model.weights().cycle, job.profile);
    return iterate(system, cycle, length, job.options, result);
  }

  std::optional<Route> iterate(System& system, multirung::Correction& B, double length, const SolveOptions& options,
                               Report& report) {
    const TrueNorms start = system.recompute_residual(0);
    if (!std::isfinite(start.residual)) throw std::invalid_argument("guess is too large beside b; leave it out");
    report.history.back() = start.residual / length;
    const Goal goal = goal_for(length, options.tol);
    const int first = report.iterations;
    const int usual_limit = route_ == Route::given ? std::numeric_limits<int>::max() : first + usual_iteration_limit;

    std::optional<Route> next;
    const auto is_outrun = [&](const Report& so_far) {
      const int spent = so_far.iterations - first;
      if (spent >= 20 && spent % 10 == 0) next = better_route(spent, iterations_to_go(so_far, first, goal));
      return next.has_value();
    };
    const GivesUp gives_up = is_outrun;
    report = conjugate_gradient(system, B, start, goal, options.max_iterations.value_or(usual_limit), options.monitor,
                                std::move(report), &gives_up);
    if (report.succeeded() || report.iterations == options.max_iterations) return std::nullopt;
    // No other route can lower a residual that is at the floor.
    if (report.reason == Reason::stalled && report.residual * length <= system.recompute_residual(0).rounding) {
      return std::nullopt;
    }
    return next ? next : better_route(infinite<double>, infinite<double>);
  }

  [[nodiscard]] Goal goal_for(double length, double tol) const {
    // In single precision, rounding in the strong parts of the residual can hide what is wrong in the weak.
    Goal goal{length, tol, 100 * tol, route_ == Route::network && survey_.range > 1e6};
    goal.may_be_weak = route_ != Route::cholesky;
    if (route_ == Route::smoothed) goal.patience = 200;
    if (route_ == Route::given) goal.patience = static_cast<int>(std::clamp<Index>(A_.rows(), 200, 10'000));
    return goal;
  }

  /// For a solve that has spent so many iterations on the present route, and seems to need so many more.
  std::optional<Route> better_route(double spent, double to_go) {
    if (route_ == Route::network && spent + to_go > 100) {
      return would_factorise(2 * usual_solve) ? Route::cholesky : Route::smoothed;
    }
    // A forecast may be far out, so it counts only up to a few times what has been spent.
    const bool is_slow = route_ == Route::smoothed && to_go > usual_solve;
    return is_slow && would_factorise(std::min(to_go, 4 * spent)) ? std::optional(Route::cholesky) : std::nullopt;
  }

  [[noreturn]] void fail(multirung::Result result) const {
    if (null_space_.unstored() > 0 && result.reason == Reason::stalled && !(result.residual < 1e-6)) {
      throw InconsistentError("the matrix is singular and b is not in its range, so there is no solution; its " +
                              std::to_string(null_space_.dimension() + null_space_.unstored()) +
                              " null vectors are too many to take out of b");
    }
    if (result.reason == Reason::stalled) {
      result.warning = route_ == Route::given ? "the preconditioner may be singular or indefinite"
                                              : "the matrix may be too nearly singular, or slightly indefinite";
    }
    throw ConvergenceError(std::move(result));
  }

  Stopwatch since_start_;
  Profile profile_;
  Matrix A_;
  Survey survey_;
  NullSpace null_space_;
  std::vector<double> near_null_;
  bool may_factorise_ = false;
  double setup_seconds_ = 0;
  std::mutex turn_;

  Route route_ = Route::network;
  std::optional<Elimination> plan_;
  std::optional<NetworkLevels> network_;
  std::optional<Correction> B_;
  std::vector<LevelInfo> levels_;
  std::mutex turn_at_levels_;
};

Solver::Solver(const Matrix& A, const SetupOptions& options) : state_(std::make_unique<State>(A, options)) {}
Solver::Solver(const Correction& B) : state_(std::make_unique<State>(B)) {}
Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Result Solver::solve(std::span<const double> b, const SolveOptions& options, std::span<const double> guess) const {
  return state_->solve(b, options, guess);
}

std::vector<LevelInfo> Solver::levels() const { return state_->levels(); }

std::ostream& operator<<(std::ostream& out, const Solver& solver) {
  const std::vector<LevelInfo> levels = solver.levels();
  return out << "Solver for a matrix of " << levels.front().unknowns << " rows\n" << multirung::to_string(levels);
}

Result solve(const Matrix& A, std::span<const double> b, const SolveOptions& options, const SetupOptions& setup) {
  check(options);
  require_square(A);
  require_vector(b, "b", A.rows());
  return Solver(A, setup).solve(b, options);
}

}  // namespace multirung::sparse
