#include "federated/quasi_newton.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace multirung::federated {
namespace {

constexpr std::size_t pairs_kept = 6;

/// Wolfe's conditions, with the decrease read from the slope, which keeps its digits where values have lost theirs.
std::optional<Point> search_line(const Point& from, const Vector& direction, QuasiNewton::Evaluate evaluate) {
  constexpr int most_trials = 40;
  constexpr double flatter = 0.9;
  const double first_slope = from.gradient.dot(direction);
  double low = 0;
  double low_slope = first_slope;
  double high = INFINITY;
  double t = 1;
  std::optional<Point> lowest;
  for (int trial = 0; trial < most_trials && first_slope < 0; ++trial) {
    Point to{from.x + t * direction};
    if (t * direction.norm() <= 1e-15 * from.x.norm()) break;
    evaluate(to);
    const double slope = to.gradient.dot(direction);
    const bool has_risen = !(to.value <= from.value + 1e-10 * std::abs(from.value));
    if (std::abs(slope) <= -flatter * first_slope && (slope <= 0 || !has_risen)) return to;
    if (slope < 0) {
      lowest = std::move(to);
      low = t;
      low_slope = slope;
      t = std::isinf(high) ? 4 * t : (t + high) / 2;
    } else {
      // The least of the parabola through both values and the lower slope. Where a loss has turned linear, the slope
      // alone would not show how far the step has overshot.
      high = t;
      const double fall = -low_slope * (high - low);
      const double share = fall / (2 * (to.value - (lowest ? lowest->value : from.value) + fall));
      t = low + (high - low) * (share > 0.1 ? std::min(share, 0.5) : 0.1);
    }
  }
  return lowest && lowest->value < from.value ? lowest : std::nullopt;
}

}  // namespace

Vector QuasiNewton::direction(const Vector& gradient, Precondition precondition, bool rescales) const {
  Vector d = -gradient;
  std::array<double, pairs_kept> alpha{};
  for (Index i = std::ssize(pairs_) - 1; i >= 0; --i) {
    alpha[i] = pairs_[i].s.dot(d) / pairs_[i].sy;
    d -= alpha[i] * pairs_[i].y;
  }
  precondition(d);
  if (rescales && !pairs_.empty()) {
    Vector image = pairs_.back().y;
    precondition(image);
    d *= pairs_.back().sy / image.dot(pairs_.back().y);
  }
  for (Index i = 0; i < std::ssize(pairs_); ++i) d += (alpha[i] - pairs_[i].y.dot(d) / pairs_[i].sy) * pairs_[i].s;
  return d;
}

bool QuasiNewton::step(Point& at, Evaluate evaluate, Precondition precondition, bool rescales) {
  std::optional<Point> next = search_line(at, direction(at.gradient, precondition, rescales), evaluate);
  if (!next) {
    forget();
    return false;
  }
  Pair pair{next->x - at.x, next->gradient - at.gradient, 0};
  pair.sy = pair.s.dot(pair.y);
  if (pairs_.size() == pairs_kept) pairs_.pop_front();
  if (pair.sy > 0) pairs_.push_back(std::move(pair));
  at = std::move(*next);
  return true;
}

}  // namespace multirung::federated
