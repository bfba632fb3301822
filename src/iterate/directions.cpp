#include "iterate/directions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/lanes.hpp"

namespace multirung {
namespace {

/// Vectors are a whole number of these long.
constexpr Index grain = 16;

Index directions_that_fit(Index length) {
  const double bytes = 2.0 * sizeof(float) * static_cast<double>(length + 1);
  return static_cast<Index>(std::clamp(memory_limit() / 4 / bytes, 8.0, 400.0));
}

}  // namespace

Directions::Directions(Index length, const Team& team)
    : team_(team),
      length_(length),
      most_(directions_that_fit(length)),
      vectors_((2 * most_ + 1) * length),
      triangle_(most_ * most_),
      weights_(most_),
      sizes_(most_),
      scratch_(most_) {}

double Directions::dot(const float* x, const float* y) const {
  return team_.sum(length_ / grain, grain, [=](Index begin, Index end) {
    std::array<Floats, grain / float_lanes> sums{};
    for (Index i = begin * grain; i < end * grain;) {
      for (Floats& sum : sums) {
        sum += load<Floats>(x + i) * load<Floats>(y + i);
        i += float_lanes;
      }
    }
    Sums result{};
    for (const Floats& sum : sums) result[0] += total(sum);
    return result;
  })[0];
}

void Directions::combine(double a, const float* x, double b, float* y) const {
  team_.share(length_, 1, [=, p = static_cast<float>(a), q = static_cast<float>(b)](Index begin, Index end) {
    std::transform(x + begin, x + end, y + begin, y + begin,
                   [=](float from, float own) { return p * from + (q != 0 ? q * own : 0); });
  });
}

double Directions::project(Index first, Index last, float* x, double* parts) const {
  for (Index i = first; i < last; ++i) {
    const double part = dot(q(i), x);
    combine(-part, q(i), 1, x);
    parts[i] += part;
  }
  return std::sqrt(dot(x, x));
}

double Directions::begin(System& system) {
  combine(1, system.vectors().r, 0, rest());
  first_norm_ = std::sqrt(dot(rest(), rest()));
  std::fill(weights_.begin(), weights_.end(), 0);
  has_stagnated_ = false;
  return (norm_ = project(0, count_, rest(), weights_.data())) / first_norm_;
}

double Directions::extend(System& system, Correction& correction) {
  const auto [r, from] = system.vectors();
  // A residual that has hardly changed would give the last correction again (Jiranek and Rozloznik).
  has_stagnated_ ? combine(first_norm_, q(count_ - 1), 0, r) : combine(first_norm_ / norm_, rest(), 0, r);
  correction.apply();
  combine(-1, from, 0, z(count_));
  system.negated_product();

  double* column = &triangle_[count_ * most_];
  std::fill_n(column, count_, 0);
  sizes_[count_] = std::sqrt(dot(r, r));
  column[count_] = project(0, count_, r, column);
  if (column[count_] < sizes_[count_] / 30) column[count_] = project(0, count_, r, column);
  is_spent_ = !(growth() < 1e6);
  if (is_spent_) return norm_ / first_norm_;
  combine(1 / column[count_], r, 0, q(count_));
  is_spent_ = ++count_ == most_;

  const double earlier = std::exchange(norm_, project(count_ - 1, count_, rest(), weights_.data()));
  has_stagnated_ = norm_ > 0.9 * earlier;
  return norm_ / first_norm_;
}

void Directions::substitute(Index count, double* x) const {
  for (Index j = count - 1; j >= 0; --j) {
    const double* column = &triangle_[j * most_];
    x[j] /= column[j];
    for (Index i = 0; i < j; ++i) x[i] -= x[j] * column[i];
  }
}

double Directions::growth() {
  std::fill_n(scratch_.begin(), count_, 0);
  scratch_[count_] = 1;
  substitute(count_ + 1, scratch_.data());
  double sum = 0;
  for (Index i = 0; i <= count_; ++i) sum += std::abs(scratch_[i]) * sizes_[i];
  return sum;
}

void Directions::finish(System& system) {
  substitute(count_, weights_.data());
  for (Index j = 0; j < count_; ++j) system.add(weights_[j], z(j));
}

}  // namespace multirung
