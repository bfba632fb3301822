// The corrections that an iteration has kept, and the combination of them that leaves the least residual.
#pragma once

#include <vector>

#include "backend/algebra.hpp"
#include "iterate/system.hpp"

namespace multirung {

/// Corrections Z, with A Z = Q R for an orthonormal Q. This is the "simpler" form of flexible GMRES, which unlike
/// Arnoldi's can keep its directions when the residual is replaced by the true one.
class Directions : Algebra {
 public:
  /// Memory is taken only as directions are added.
  explicit Directions(const Algebra& algebra);

  void clear() {
    count_ = 0;
    is_spent_ = false;
  }
  /// Whether there is no room for another direction, or not precision enough.
  [[nodiscard]] bool is_spent() const { return is_spent_; }

  /// Starts from the system's r, and takes out of it what the directions at hand can. Returns the norm of the rest,
  /// over that of r.
  double begin(OpenSystem& system);
  /// Adds a direction if it can, and returns the same ratio.
  double extend(OpenSystem& system, Correction& correction);
  /// Adds to u the steps since `begin`.
  void finish(OpenSystem& system);

 private:
  [[nodiscard]] float* z(Index i) const { return &stores_[i / in_store_][2 * (i % in_store_) * length]; }
  [[nodiscard]] float* q(Index i) const { return z(i) + length; }
  [[nodiscard]] float* rest() const { return rest_.data(); }
  void make_room_for(Index direction);
  /// Takes from x its parts along directions [first, last), adds them to `parts`, and returns the norm that is left.
  double project(Index first, Index last, float* x, double* parts) const;
  /// x = R^-1 x, over the first `count` directions.
  void substitute(Index count, double* x) const;
  /// By how much the rounding in the products A z is magnified in the next q.
  double growth();

  Index most_;
  Index count_ = 0;
  /// The host's pages cost nothing until they are touched, so there one store holds all directions.
  Index in_store_;
  std::vector<Buffer<float>> stores_;
  Buffer<float> rest_;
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
