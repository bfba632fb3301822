// When an iteration may stop: the promise of a solve.
#pragma once

#include <array>
#include <limits>
#include <multirung/report.hpp>
#include <optional>

#include "iterate/system.hpp"

namespace multirung {

/// Success needs both a true residual within tol |b| (or at the floor that rounding sets) and an estimated error
/// within 100 tol |u|. Between true residuals the rule follows the iteration's own recurrence.
class StoppingRule {
 public:
  StoppingRule(double tol, double right_side_norm, const TrueNorms& start);

  /// Before the first step, |B r| is all that is known of the error.
  void record_first_correction(double norm);

  /// `change` is the size of the step, or of the correction it was made from if that is larger.
  void record_step(double change, double residual);

  void record_true_norms(const TrueNorms& norms);

  /// Whether the recurrence claims success. Only true norms can confirm it.
  [[nodiscard]] bool looks_done() const;

  /// Whether the residual has fallen so far since it was last recomputed that a single-precision recurrence drifts.
  [[nodiscard]] bool has_drifted() const;

  /// Set if the latest norms are true ones, and show success.
  [[nodiscard]] std::optional<Reason> success() const;

  [[nodiscard]] bool has_stalled() const;

  [[nodiscard]] double residual() const { return residual_; }
  [[nodiscard]] double relative_residual() const { return residual_ / right_side_norm_; }
  [[nodiscard]] double relative_error() const { return error_ == 0 ? 0 : error_ / true_.solution; }

 private:
  [[nodiscard]] double residual_goal() const;
  [[nodiscard]] bool error_is_small() const;

  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr int window = 8;

  double tol_;
  double right_side_norm_;
  TrueNorms true_;
  double earlier_true_residual_ = 0;
  double residual_;
  bool residual_is_true_ = true;
  double error_ = infinity;
  int steps_ = 0;
  std::array<double, window> changes_{};  ///< The latest steps, newest first.
  double least_residual_ = infinity;
  double least_change_ = infinity;
  int last_gain_ = 0;
};

}  // namespace multirung
