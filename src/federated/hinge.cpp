// The hinge, through its dual: max(0, 1 - m) is the greatest of a (1 - m) over 0 <= a <= 1.
#include <numeric>
#include <random>

#include "federated/row_terms.hpp"

namespace multirung::federated {
namespace {

/// That of one output.
class Hinge {
 public:
  Hinge(const Rows& rows, std::vector<double> signs)
      : rows_(rows), y_(std::move(signs)), a_(y_.size()), subgradient_(Vector::Zero(rows_.width())) {}

  /// The gradient is the one that the last local solve has chosen.
  Term::Value evaluate(const Vector& x, Eigen::Ref<Vector> gradient) const {
    Term::Value sum;
    for (Index i = 0; i < rows_.count(); ++i) {
      const double shortfall = shortfall_of(i, x);
      sum.value += std::max(shortfall, 0.0);
      sum.slack += std::max(shortfall, 0.0) - a_[i] * shortfall;
    }
    gradient = subgradient_;
    return {sum.value / count(), sum.slack / count()};
  }

  /// Ascent on a, with x = centre - subgradient / nu. Most a are at a bound and stay there, so each sweep over all rows
  /// is followed by many over the others. Their work is bounded, and the next round takes up what they leave.
  Vector prox(const Vector& centre, const Vector& nu, double gap) {
    constexpr int most_full_sweeps = 10;
    const Index most_visits = std::max<Index>(4 * rows_.count(), 1000);
    if (nu_.size() == 0 || nu_ != nu) set_metric(nu);
    x_ = centre - subgradient_.cwiseQuotient(nu);
    for (int full = 0; full < most_full_sweeps; ++full) {
      std::vector<Index> active(rows_.count());
      std::ranges::iota(active, 0);
      if (sweep(active) <= gap) break;
      for (visits_ = 0; visits_ < most_visits;) {
        const double gain = sweep(active);
        if (gain + ascend_face(active, gap / 100) <= gap / 10) break;
      }
    }
    subgradient_.setZero();
    for (Index i = 0; i < rows_.count(); ++i) {
      if (a_[i] > 0) rows_.add(i, -a_[i] * y_[i] / count(), subgradient_.data());
    }
    return x_;
  }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(rows_.count()); }
  [[nodiscard]] double shortfall_of(Index i, const Vector& x) const { return 1 - y_[i] * rows_.dot(i, x.data()); }

  void set_metric(const Vector& nu) {
    nu_ = nu;
    compliance_ = (count() * nu).cwiseInverse();
    q_.assign(rows_.count(), 0);
    for (Index i = 0; i < rows_.count(); ++i) {
      rows_.for_each(i, [&](Index k, double value) { q_[i] += value * value * compliance_[k]; });
    }
  }

  /// Returns the dual's gain, and drops the rows that rest at a bound.
  double sweep(std::vector<Index>& active) {
    std::ranges::shuffle(active, random_);
    visits_ += std::ssize(active);
    double gain = 0;
    std::erase_if(active, [&](Index i) {
      const double shortfall = shortfall_of(i, x_);
      const double a = q_[i] > 0 ? std::clamp(a_[i] + shortfall / q_[i], 0.0, 1.0) : 1;
      const double change = a - std::exchange(a_[i], a);
      if (change == 0) return a == 0 || a == 1;
      gain += change * (shortfall - change * q_[i] / 2);
      rows_.for_each(i, [&](Index k, double value) { x_[k] += change * y_[i] * value * compliance_[k]; });
      return false;
    });
    return gain / count();
  }

  /// Conjugate gradients on the a that lie between their bounds, until one meets a bound. Returns the gain. Where rows
  /// are nearly parallel, sweeps alone would gain too slowly to show how much is left.
  double ascend_face(std::vector<Index> free, double enough) {
    constexpr Index most_steps = 50;
    std::erase_if(free, [&](Index i) { return a_[i] == 0 || a_[i] == 1; });
    const Index size = std::ssize(free);
    Vector slope(size);
    Vector direction = Vector::Zero(size);
    Vector shift;
    double square = 1;
    double gain = 0;
    for (Index step = 0; step < std::min(size, most_steps); ++step, visits_ += size) {
      for (Index k = 0; k < size; ++k) slope[k] = shortfall_of(free[k], x_);
      const Vector scaled = Vector::NullaryExpr(size, [&](Index k) { return slope[k] / q_[free[k]]; });
      const double square_before = std::exchange(square, slope.dot(scaled));
      if (square / count() <= enough) break;
      direction = scaled + square / square_before * direction;
      shift.setZero(x_.size());
      double longest = INFINITY;
      for (Index k = 0; k < size; ++k) {
        rows_.add(free[k], direction[k] * y_[free[k]], shift.data());
        longest = std::min(longest, (direction[k] > 0 ? 1 - a_[free[k]] : a_[free[k]]) / std::abs(direction[k]));
      }
      const double bend = shift.cwiseAbs2().dot(compliance_);
      const double t = std::min(square / bend, longest);
      for (Index k = 0; k < size; ++k) a_[free[k]] = std::clamp(a_[free[k]] + t * direction[k], 0.0, 1.0);
      x_ += t * shift.cwiseProduct(compliance_);
      gain += t * (square - t * bend / 2);
      if (t == longest) break;
    }
    return gain / count();
  }

  const Rows& rows_;
  std::vector<double> y_;
  std::vector<double> a_;
  /// -mean(a y row)
  Vector subgradient_;
  Vector x_;
  Vector nu_;
  /// 1 / (rows nu)
  Vector compliance_;
  /// How fast each row's margin rises with its a.
  std::vector<double> q_;
  std::minstd_rand random_;
  Index visits_ = 0;
};

/// Each class against the rest. The outputs share nothing but the rows and the rounds.
class Hinges final : public Term {
 public:
  Hinges(Rows rows, std::span<const double> targets, Index outputs) : rows_(std::move(rows)) {
    for (Index output = 0; output < outputs; ++output) {
      std::vector signs(targets.begin(), targets.end());
      for (double& sign : signs) sign = sign_of_class(sign, output, outputs);
      hinges_.emplace_back(rows_, std::move(signs));
    }
  }

  Value evaluate(const Vector& x, Vector& gradient) override {
    gradient.resize(x.size());
    Value sum;
    for (Index c = 0; c < outputs(); ++c) {
      const auto [value, slack] = hinges_[c].evaluate(x(part(c)), gradient(part(c)));
      sum = {sum.value + value, sum.slack + slack};
    }
    return sum;
  }

  Vector prox(const Vector& /*near*/, const Vector& centre, const Vector& nu, Accuracy accuracy) override {
    const double gap = accuracy.gap / static_cast<double>(outputs());
    Vector x(centre.size());
    for (Index c = 0; c < outputs(); ++c) x(part(c)) = hinges_[c].prox(centre(part(c)), nu(part(c)), gap);
    return x;
  }

  Vector curvature(const Vector& /*x*/) override { return rows_.mean_squares().replicate(outputs(), 1); }
  double smoothness() override { return INFINITY; }
  [[nodiscard]] Index cost() const override { return 2 * outputs() * rows_.entries(); }

 private:
  [[nodiscard]] Index outputs() const { return std::ssize(hinges_); }
  [[nodiscard]] Eigen::ArithmeticSequence<Index, Index> part(Index output) const {
    return {output * rows_.width(), rows_.width()};
  }

  Rows rows_;
  std::vector<Hinge> hinges_;
};

}  // namespace

std::unique_ptr<Term> hinge_loss(Rows rows, std::span<const double> targets, Index outputs) {
  return std::make_unique<Hinges>(std::move(rows), targets, outputs);
}

}  // namespace multirung::federated
