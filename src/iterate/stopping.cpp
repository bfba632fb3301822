#include "iterate/stopping.hpp"

#include <algorithm>
#include <cmath>

namespace multirung {
namespace {

/// Steps that shrink at this rate have rate / (1 - rate) times the last one still to go. A measured rate is trusted
/// only within bounds, and the slower it is the less steady, so the sum gets a margin that grows with it.
double remainder_of_series(double rate) {
  const double trusted = std::clamp(rate, 0.25, 0.99);
  return trusted / (1 - trusted) * (1 + 8 * std::min(rate * rate, 0.25));
}

bool seems_weak(const Goal& goal, int steps) { return goal.may_be_weak && steps > 20; }

}  // namespace

StoppingRule::StoppingRule(const Goal& goal, const TrueNorms& start)
    : goal_(goal), true_(start), residual_(start.residual) {}

void StoppingRule::record_correction(double norm) {
  correction_ = norm;
  is_confirmed_ = last_true_step_ == steps_;
  if (is_confirmed_) error_ = steps_ == 0 || norm == 0 ? 2 * norm : std::max(2 * norm, error_);
}

void StoppingRule::record_step(const Step& step) {
  // A step that a poor correction made short must not pass for a small error.
  const double change = std::max(step.norm, correction_);
  const double residual = step.residual;
  last_energy_ = step.pAp;
  largest_energy_ = std::max(largest_energy_, step.pAp);
  std::ranges::rotate(changes_, changes_.end() - 1);
  changes_[0] = change;
  ++steps_;
  is_confirmed_ = false;
  // The slowest mean rate over the last one, two, ... steps.
  double rate = steps_ == 1 ? 0.5 : 0;
  for (int back = 1; back < std::min(steps_, window); ++back) {
    rate = std::max(rate, std::pow(change / changes_[back], 1.0 / back));
  }
  // The condition number of B A goes with the square of the steps, and may hide that much error behind a short one.
  const double hidden = seems_weak(goal_, steps_) ? std::pow(steps_ / 6.0, 2) : 0;
  error_ = change * std::max(remainder_of_series(rate), hidden);
  residual_ = residual;

  if (residual < least_residual_ / 2 && residual > true_.rounding) {
    least_residual_ = residual;
    last_gain_ = steps_;
  }
  if (change < least_change_ / 2) {
    least_change_ = change;
    last_gain_ = steps_;
  }
}

void StoppingRule::record_true_norms(const TrueNorms& norms) {
  earlier_true_residual_ = true_.residual;
  true_ = norms;
  residual_ = norms.residual;
  largest_energy_ = 0;
  last_true_step_ = steps_;
}

double StoppingRule::residual_goal() const { return std::max(goal_.residual * goal_.right_side_norm, true_.rounding); }

bool StoppingRule::error_is_small() const {
  // Under a weak correction the estimate can be a few times too small.
  return relative_error() <= goal_.error / (seems_weak(goal_, steps_) ? 4 : 1);
}

bool StoppingRule::looks_done() const {
  // Until |u| has been measured, the residual alone decides when to look.
  return residual_ <= residual_goal() && (true_.solution == 0 || error_is_small());
}

bool StoppingRule::has_drifted() const {
  constexpr int fruitless_steps = 4;
  return residual_ <= 1e-4 * true_.residual || last_energy_ <= 1e-8 * largest_energy_ ||
         steps_ - std::max(last_gain_, last_true_step_) >= fruitless_steps;
}

std::optional<Reason> StoppingRule::success() const {
  if (goal_.needs_confirming && !is_confirmed_) return std::nullopt;
  if (last_true_step_ != steps_ || !error_is_small() || !std::isfinite(true_.solution)) return std::nullopt;
  if (residual_ <= goal_.residual * goal_.right_side_norm) return Reason::converged;
  if (goal_.may_be_weak && !is_confirmed_) return std::nullopt;
  // The floor is an upper bound, so a residual under it counts only once it has stopped falling.
  if (residual_ <= true_.rounding && residual_ > earlier_true_residual_ / 2) return Reason::rounding_floor;
  return std::nullopt;
}

bool StoppingRule::has_stalled() const { return steps_ - last_gain_ >= goal_.patience || !std::isfinite(residual_); }

}  // namespace multirung
