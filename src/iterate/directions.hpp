// The corrections that an iteration has kept, and the combination of them that leaves the least residual.
#pragma once

#include <vector>

#include "iterate/system.hpp"

namespace multirung {

/// Corrections Z, with A Z = Q R for an orthonormal Q. This is the "simpler" form of flexible GMRES, which unlike
/// Arnoldi's can keep its directions when the residual is replaced by the true one.
class Directions {
 public:
  /// Memory is touched only as directions are added.
  Directions(Index length, const Team& team);

  void clear() {
    count_ = 0;
    is_spent_ = false;
  }
  /// Whether there is no room for another direction, or not precision enough.
  [[nodiscard]] bool is_spent() const { return is_spent_; }

  /// Starts from the system's r, and takes out of it what the directions at hand can. Returns the norm of the rest,
  /// over that of r.
  double begin(System& system);
  /// Adds a direction if it can, and returns the same ratio.
  double extend(System& system, Correction& correction);
  /// Adds to u the steps since `begin`.
  void finish(System& system);

 private:
  [[nodiscard]] float* z(Index i) const { return &vectors_[(2 * i + 1) * length_]; }
  [[nodiscard]] float* q(Index i) const { return z(i) + length_; }
  [[nodiscard]] float* rest() const { return vectors_.data(); }
  [[nodiscard]] double dot(const float* x, const float* y) const;
  /// y = a x + b y
  void combine(double a, const float* x, double b, float* y) const;
  /// Takes from x its parts along directions [first, last), adds them to `parts`, and returns the norm that is left.
  double project(Index first, Index last, float* x, double* parts) const;
  /// x = R^-1 x, over the first `count` directions.
  void substitute(Index count, double* x) const;
  /// By how much the rounding in the products A z is magnified in the next q.
  double growth();

  Team team_;
  Index length_;
  Index most_;
  Index count_ = 0;
  Buffer<float> vectors_;
  Buffer<double> triangle_;      ///< R, by columns.
  std::vector<double> weights_;  ///< Of Q in the steps.
  std::vector<double> sizes_;    ///< |A z|
  std::vector<double> scratch_;
  bool is_spent_ = false;
  double first_norm_ = 0;
  double norm_ = 0;
  bool has_stagnated_ = false;
};

}  // namespace multirung
