#include "iterate/directions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace multirung {
namespace {

Index directions_that_fit(Index length, const Team& team) {
  const double bytes = 2.0 * sizeof(float) * static_cast<double>(length + 1);
  const double memory = team.device() != nullptr ? team.device()->total_memory() : memory_limit();
  return static_cast<Index>(std::clamp(team.ranks().least(memory / 4 / bytes), 8.0, 400.0));
}

}  // namespace

Directions::Directions(const Algebra& algebra)
    : Algebra(algebra),
      most_(directions_that_fit(length, team)),
      in_store_(team.device() != nullptr ? 1 : most_),
      rest_(team.allocate_once<float>(length)),
      triangle_(most_ * most_),
      weights_(most_),
      sizes_(most_),
      scratch_(most_) {
  make_room_for(0);
}

void Directions::make_room_for(Index direction) {
  if (direction / in_store_ == std::ssize(stores_))
    stores_.push_back(team.allocate_once<float>(2 * in_store_ * length));
}

double Directions::project(Index first, Index last, float* x, double* parts) const {
  for (Index i = first; i < last; ++i) {
    const double part = dot(q(i), x);
    combine(-part, q(i), 1, x);
    parts[i] += part;
  }
  return std::sqrt(dot(x, x));
}

double Directions::begin(OpenSystem& system) {
  combine(1, system.vectors().r, 0, rest());
  first_norm_ = std::sqrt(dot(rest(), rest()));
  std::ranges::fill(weights_, 0);
  has_stagnated_ = false;
  return (norm_ = project(0, count_, rest(), weights_.data())) / first_norm_;
}

double Directions::extend(OpenSystem& system, Correction& correction) {
  const auto [r, from] = system.vectors();
  // A residual that has hardly changed would give the last correction again (Jiranek and Rozloznik).
  has_stagnated_ ? combine(first_norm_, q(count_ - 1), 0, r) : combine(first_norm_ / norm_, rest(), 0, r);
  correction.apply();
  make_room_for(count_);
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

void Directions::finish(OpenSystem& system) {
  substitute(count_, weights_.data());
  for (Index j = 0; j < count_; ++j) system.add(weights_[j], z(j));
}

}  // namespace multirung
