// For systems that are not definite: the combination of all corrections so far that leaves the least residual.
#pragma once

#include <multirung/solver.hpp>
#include <span>
#include <vector>

#include "iterate/stopping.hpp"
#include "iterate/system.hpp"

namespace multirung {

/// Corrections Z, with A Z = Q R for an orthonormal Q. This is the "simpler" form of flexible GMRES, which unlike
/// Arnoldi's can keep its directions when the residual is replaced by the true one.
class Directions {
 public:
  /// Memory is touched only as directions are added.
  Directions(Index length, const Team& team);

  void clear() { count_ = 0; }
  [[nodiscard]] bool is_full() const { return count_ == most_; }

  /// Starts from the system's r, and takes out of it what the directions at hand can. Returns the norm of the rest,
  /// over that of r.
  double begin(System& system);
  /// Adds a direction, and returns the same ratio. That is NaN if the correction gave nothing new.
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

  Team team_;
  Index length_;
  Index most_;
  Index count_ = 0;
  Buffer<float> vectors_;
  Buffer<double> triangle_;      ///< R, by columns.
  std::vector<double> weights_;  ///< Of Q in the steps.
  double first_norm_ = 0;
  double norm_ = 0;
  bool has_stagnated_ = false;
};

struct Indefinite {
  Directions directions;
  /// By how much the correction can fall short of the error, in the modes nearest to resonance.
  double shortfall = 1;
};

/// As `conjugate_gradient`.
Report minimal_residual(System& system, Correction& correction, Indefinite& room, const TrueNorms& start,
                        const Goal& goal, int max_iterations, const Monitor& monitor, Report report);

}  // namespace multirung
