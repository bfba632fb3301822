// Anderson's extrapolation of an iteration u <- image(u) whose state is spread over clients.
//
// With r the residual and differences taken between consecutive iterates, the next is image - sum(gamma d_image), for
// the gamma that minimises |r - sum(gamma d_r)|. Only inner products travel.
#pragma once

#include <deque>
#include <optional>

#include "federated/term.hpp"

namespace multirung::federated {

/// How to make the next iterate.
struct Mix {
  Vector gamma{};
  /// Drop the last iterate and the memory, and take the plain step from the one before.
  bool retreats = false;
};

/// One party's part of the latest iterates.
class Trail {
 public:
  explicit Trail(Index depth) : depth_(depth) {}

  /// Returns its part of <r, r>, of <r, newest d_r>, and of <d_r, newest d_r> for each d_r.
  Vector add(Vector image, Vector residual = {});
  Vector next(const Mix& mix);
  void forget();

 private:
  struct Iterate {
    Vector image;
    Vector residual;
  };

  Index depth_;
  std::optional<Iterate> last_;
  Vector image_before_;
  std::deque<Iterate> differences_;
};

class Anderson {
 public:
  explicit Anderson(Index depth) : depth_(depth) {}

  /// How many numbers the trails will next return.
  [[nodiscard]] Index products() const { return has_last_ ? 2 + std::min(right_.size() + 1, depth_) : 1; }
  /// From their totals.
  Mix mix(const Vector& products);
  void forget();

 private:
  Index depth_;
  bool has_last_ = false;
  bool has_extrapolated_ = false;
  double least_square_ = INFINITY;
  /// <d_r, d_r> and <d_r, r>
  Eigen::MatrixXd gram_;
  Vector right_;
};

}  // namespace multirung::federated
