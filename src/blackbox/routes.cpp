#include "blackbox/routes.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "subspace/amg.hpp"
#include "subspace/exact.hpp"

namespace multirung::sparse {
namespace {

/// In iterations of smoothed aggregation, with its set-up.
constexpr double usual_solve = 30;

const Matrix& checked(const Matrix& A, Profile& profile) {
  const auto timer = profile.time(0, "check symmetry");
  require_symmetric(A);
  return A;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller copies it at once
}

}  // namespace

Routes::Routes(const Matrix& matrix, const SetupOptions& options)
    : A(checked(matrix, profile)),
      survey(A),
      null_space(A, survey),
      near_null_(options.near_null.begin(), options.near_null.end()),
      may_factorise_(options.method != "amg") {
  if (may_factorise_ && options.method != "auto" && options.method != "cholesky") {
    throw std::invalid_argument("method is '" + options.method + R"('; use "auto", "amg" or "cholesky")");
  }
  require_near_null(near_null_, A.rows());
  null_space.add_if_null(near_null_);
  take(options.method == "cholesky" ? Route::cholesky : first(), options.monitor);
}

Routes::Routes(const Correction& B)
    : A(checked(B.matrix(), profile)),
      survey(A),
      null_space(A, survey),
      B_(std::make_unique<Correction>(B)),
      levels_{{"given", {}, A.rows(), 1, 0}} {}

Route Routes::first() {
  constexpr Index least_network = 2000;
  if (survey.is_network && near_null_.empty() && (A.rows() >= least_network || !may_factorise_)) return Route::network;
  // To plan the factorisation of a large matrix may take as long as to solve it by multigrid.
  constexpr Index most_to_plan = 500'000;
  return A.entries() <= most_to_plan && would_factorise(usual_solve) ? Route::cholesky : Route::smoothed;
}

std::optional<Route> Routes::better(double spent, double to_go) {
  if (present_ == Route::network && spent + to_go > 100) {
    return would_factorise(2 * usual_solve) ? Route::cholesky : Route::smoothed;
  }
  // A forecast may be far out, so it counts only up to a few times what has been spent.
  const bool is_slow = present_ == Route::smoothed && to_go > usual_solve;
  return is_slow && would_factorise(std::min(to_go, 4 * spent)) ? std::optional(Route::cholesky) : std::nullopt;
}

bool Routes::would_factorise(double iterations) {
  constexpr double multiplications_per_entry = 200;
  const double affordable = iterations * multiplications_per_entry * static_cast<double>(A.entries());
  return may_factorise_ && plan().multiplications <= affordable && can_factorise(plan());
}

const Elimination& Routes::plan() { return plan_ ? *plan_ : plan_.emplace(Elimination::plan(A)); }

Factorisation Routes::factorise(FunctionRef<void()> pause) {
  std::vector<Index> grounded;
  std::vector<Index> missing;
  {
    Factorisation plain(A, plan(), pause);
    if (const std::optional<Index> row = plain.indefinite_at()) {
      refuse_indefinite("its factorisation meets a negative pivot at row " + std::to_string(*row));
    }
    grounded = plain.grounded();
    missing = null_space.missing(grounded);
    const bool are_all_known = std::reduce(missing.begin(), missing.end()) == 0;
    if (are_all_known && std::ssize(grounded) <= null_space.sealed_parts()) return plain;
  }
  // Without pivoting, the unknowns that are left once those are grounded may be nearly dependent. The factors of a
  // shifted A are stable. The less the shift, the better it tells null vectors from others, and the more it magnifies
  // any that are not projected out.
  const auto layers = static_cast<double>(std::ranges::max(missing));
  const double work = 12 * layers * (layers * static_cast<double>(A.rows()) + static_cast<double>(plan().entries));
  const bool can_search = layers <= 12 || work <= std::max(1e10, plan().multiplications);
  Factorisation shifted(A, plan(), pause, can_search ? 10 * null_energy : 1e-10);
  if (can_search) null_space.search(missing, shifted, pause);
  missing = null_space.missing(grounded);
  unfound_ = std::reduce(missing.begin(), missing.end());
  return shifted;
}

void Routes::take(Route route, const Monitor& monitor) {
  const auto pause = [&] {
    if (monitor) monitor({});
  };
  std::vector<LevelInfo> levels;
  if (route == Route::network) {
    network_ = std::make_unique<NetworkLevels>(A, survey, profile, pause);
    levels = network_->hierarchy.list();
  } else if (route == Route::smoothed) {
    B_ = std::make_unique<Correction>(smoothed_aggregation(A, near_null_, levels, pause));
  } else {
    const auto exact = std::make_shared<const Exact>(A, factorise(pause));
    levels = {{"direct", {}, A.rows(), 1, exact->factors.bytes()}};
    B_ = std::make_unique<Correction>(exact);
    plan_.reset();
  }
  if (route != Route::network) network_.reset();
  present_ = route;
  const std::scoped_lock lock(turn_at_levels_);
  levels_ = std::move(levels);
}

std::vector<LevelInfo> Routes::levels() {
  const std::scoped_lock lock(turn_at_levels_);
  return levels_;
}

}  // namespace multirung::sparse
