// The hinge, through its dual: max(0, 1 - m) is the greatest of a (1 - m) over 0 <= a <= 1.
#include <numeric>
#include <random>

#include "federated/knob.hpp"
#include "federated/row_terms.hpp"

namespace multirung::federated {
namespace {

class Hinge final : public Term {
 public:
  Hinge(Rows rows, std::vector<double> targets)
      : rows_(std::move(rows)), y_(std::move(targets)), a_(y_.size()), subgradient_(Vector::Zero(rows_.width())) {
    for (double& y : y_) y = sign_of_class(y);
  }

  /// The gradient is the one that the last local solve has chosen.
  Value evaluate(const Vector& x, Vector& gradient) override {
    Value sum;
    for (Index i = 0; i < rows_.count(); ++i) {
      const double shortfall = shortfall_of(i, x);
      sum.value += std::max(shortfall, 0.0);
      sum.slack += std::max(shortfall, 0.0) - a_[i] * shortfall;
    }
    gradient = subgradient_;
    return {sum.value / count(), sum.slack / count()};
  }

  /// Coordinate ascent on a, with x = centre - subgradient / nu. Most a are at a bound and stay there, so each sweep
  /// over all rows is followed by many over the others.
  const Vector& prox(const Vector& centre, const Vector& nu, double gap) override {
    const int most_full_sweeps = KNOB("FULL", 10);
    if (nu_.size() == 0 || nu_ != nu) set_metric(nu);
    x_ = centre - subgradient_.cwiseQuotient(nu);
    const double enough = KNOB("HG", 0.01) * gap;
    for (int full = 0; full < most_full_sweeps; ++full) {
      std::vector<Index> active(rows_.count());
      std::ranges::iota(active, 0);
      if (sweep(active) <= enough) break;
      for (Index visits = 0; visits < KNOB("VIS", 4) * rows_.count() && sweep(active) > enough / 10;)
        visits += std::ssize(active);
    }
    subgradient_.setZero();
    for (Index i = 0; i < rows_.count(); ++i) {
      if (a_[i] > 0) rows_.add(i, -a_[i] * y_[i] / count(), subgradient_.data());
    }
    return x_;
  }

  Vector curvature(const Vector& /*x*/) override { return rows_.mean_squares(); }
  double smoothness() override { return INFINITY; }
  [[nodiscard]] Index cost() const override { return 2 * rows_.entries(); }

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

  Rows rows_;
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
};

}  // namespace

std::unique_ptr<Term> hinge_loss(Rows rows, std::vector<double> targets) {
  return std::make_unique<Hinge>(std::move(rows), std::move(targets));
}

}  // namespace multirung::federated
