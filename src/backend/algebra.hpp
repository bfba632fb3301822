// Algebra on a team's arrays of floats, whose lengths are whole vectors of the widest kind.
#pragma once

#include "backend/isa.hpp"
#include "backend/team.hpp"

namespace multirung {

class AlgebraPasses {
 public:
  /// out = a x + b y. If b is 0, y need not be finite.
  virtual void combine(const Team& team, Index length, float a, const float* x, float b, const float* y,
                       float* out) const = 0;
  /// out = a x y, value by value.
  virtual void multiply(const Team& team, Index length, float a, const float* x, const float* y, float* out) const = 0;
  virtual double dot(const Team& team, Index length, const float* x, const float* y) const = 0;

 protected:
  ~AlgebraPasses() = default;
};

/// The same, for arrays of one length.
struct Algebra {
  void combine(double a, const float* x, double b, const float* y, float* out) const {
    dispatch<AlgebraPasses>(team).combine(team, length, static_cast<float>(a), x, static_cast<float>(b), y, out);
  }

  /// y = a x + b y
  void combine(double a, const float* x, double b, float* y) const { combine(a, x, b, y, y); }

  void multiply(double a, const float* x, const float* y, float* out) const {
    dispatch<AlgebraPasses>(team).multiply(team, length, static_cast<float>(a), x, y, out);
  }

  [[nodiscard]] double dot(const float* x, const float* y) const {
    return dispatch<AlgebraPasses>(team).dot(team, length, x, y);
  }

  Team team;
  Index length;
};

}  // namespace multirung
