// When an iteration may stop: the promise of a solve.
#pragma once

#include <array>
#include <limits>
#include <multirung/report.hpp>
#include <optional>

#include "iterate/system.hpp"

namespace multirung {

struct Goal {
  double right_side_norm;
  double residual;  ///< Relative to the right side.
  double error;     ///< Relative to u.
  /// Whether the recurrence can miss a large error, so that success needs a correction from the true residual too.
  bool needs_confirming;
  /// It has stalled after so many steps in which neither the residual nor the step has halved.
  int patience = 50;
  /// Whether the correction may be poor, so that many steps are a sign of modes that it barely reaches. A
  /// success at the floor then needs confirming too.
  bool may_be_weak = false;
};

/// Success needs both a true residual that meets the goal (or is at the floor that rounding sets) and an estimated
/// error that does. Between true residuals the rule follows the iteration's own recurrence.
class StoppingRule {
 public:
  StoppingRule(const Goal& goal, const TrueNorms& start);

  /// The size of B r. It says most about the error if r is a true residual.
  void record_correction(double norm);

  void record_step(const Step& step);

  void record_true_norms(const TrueNorms& norms);

  /// Whether the recurrence claims success. Only true norms can confirm it.
  [[nodiscard]] bool looks_done() const;

  /// Whether the single-precision recurrence may have parted from the true residual.
  [[nodiscard]] bool has_drifted() const;

  /// Set if the latest norms are true ones, and show success.
  [[nodiscard]] std::optional<Reason> success() const;

  [[nodiscard]] bool has_stalled() const;

  [[nodiscard]] double residual() const { return residual_; }
  [[nodiscard]] double relative_residual() const { return residual_ / goal_.right_side_norm; }
  [[nodiscard]] double relative_error() const { return error_ == 0 ? 0 : error_ / true_.solution; }

 private:
  [[nodiscard]] double residual_goal() const;
  [[nodiscard]] bool error_is_small() const;

  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr int window = 8;

  Goal goal_;
  TrueNorms true_;
  double earlier_true_residual_ = 0;
  double residual_;
  double correction_ = 0;
  double error_ = infinity;
  bool is_confirmed_ = false;
  int steps_ = 0;
  std::array<double, window> changes_{};  ///< The latest steps, newest first.
  double least_residual_ = infinity;
  double least_change_ = infinity;
  int last_gain_ = 0;
  /// Of the steps since the last true residual.
  double largest_energy_ = 0;
  double last_energy_ = 0;
  int last_true_step_ = 0;
};

}  // namespace multirung
