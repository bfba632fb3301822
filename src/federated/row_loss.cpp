// Least squares, logistic and softmax regression.
#include "federated/row_terms.hpp"
#include "federated/smooth_term.hpp"

namespace multirung::federated {
namespace {

class RowLoss final : public SmoothTerm {
 public:
  RowLoss(Loss loss, Rows rows, std::vector<double> targets, Index outputs)
      : loss_(loss), rows_(std::move(rows)), targets_(std::move(targets)), outputs_(outputs), z_(outputs) {}

  Value evaluate(const Vector& x, Vector& gradient) override {
    gradient.setZero(x.size());
    double sum = 0;
    for (Index i = 0; i < rows_.count(); ++i) {
      score(i, x);
      sum += differentiate(loss_, z_, targets_[i]);
      for (Index c = 0; c < outputs_; ++c) rows_.add(i, z_[c], gradient.data() + c * rows_.width());
    }
    gradient /= count();
    return {sum / count()};
  }

  Vector curvature(const Vector& x) override {
    Vector diagonal = Vector::Zero(x.size());
    for (Index i = 0; i < rows_.count(); ++i) {
      find_probabilities(i, x);
      for (Index c = 0; c < outputs_; ++c) {
        const double weight = second_derivative(c, c) / count();
        rows_.for_each(i, [&](Index k, double value) { diagonal[c * rows_.width() + k] += weight * value * value; });
      }
    }
    return diagonal;
  }

  double smoothness() override {
    const double greatest_second_derivative = loss_ == Loss::squares ? 1 : loss_ == Loss::softmax ? 0.5 : 0.25;
    const auto gram = [&](const Vector& v) {
      Vector product = Vector::Zero(v.size());
      for (Index i = 0; i < rows_.count(); ++i) rows_.add(i, rows_.dot(i, v.data()) / count(), product.data());
      return product;
    };
    return greatest_second_derivative * largest_eigenvalue(rows_.width(), gram, 1e-8);
  }

  [[nodiscard]] Index cost() const override {
    constexpr Index cost_of_exponential = 30;
    return outputs_ * (2 * rows_.entries() + cost_of_exponential * rows_.count());
  }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(rows_.count()); }

  [[nodiscard]] double hessian_price() const override {
    const auto size = static_cast<double>(outputs_ * rows_.width());
    const auto evaluation = static_cast<double>(cost());
    // A large factor would be slower to apply than the steps that it saves, and would outgrow the data.
    if (size > 100 && size * size > 4 * evaluation) return INFINITY;
    const auto entries = static_cast<double>(outputs_ * rows_.entries());
    return 1 + (entries * entries / count() + size * size * size / 6) / evaluation;
  }

  void add_hessian(const Vector& x, Eigen::MatrixXd& sum) override {
    const Index width = rows_.width();
    for (Index i = 0; i < rows_.count(); ++i) {
      find_probabilities(i, x);
      for (Index c = 0; c < outputs_; ++c) {
        for (Index b = 0; b <= c; ++b) {
          const double weight = second_derivative(b, c) / count();
          rows_.for_each(i,
                         [&](Index k, double value) { rows_.add(i, weight * value, &sum(b * width, c * width + k)); });
        }
      }
    }
  }

  void score(Index i, const Vector& x) {
    for (Index c = 0; c < outputs_; ++c) z_[c] = rows_.dot(i, x.data() + c * rows_.width());
  }

  void find_probabilities(Index i, const Vector& x) {
    if (loss_ == Loss::squares) return;
    score(i, x);
    if (loss_ == Loss::softmax) {
      softmax(z_);
    } else {
      z_[0] = 1 / (1 + std::exp(std::abs(z_[0])));
    }
  }

  /// Of the loss by the scores b and c, given the probabilities p: diag(p) - p p^T.
  [[nodiscard]] double second_derivative(Index b, Index c) const {
    return loss_ == Loss::squares ? 1 : z_[b] * ((b == c ? 1 : 0) - z_[c]);
  }

  Loss loss_;
  Rows rows_;
  std::vector<double> targets_;
  Index outputs_;
  /// For the row in hand.
  std::vector<double> z_;
};

}  // namespace

std::unique_ptr<Term> smooth_loss(Loss loss, Rows rows, std::vector<double> targets, Index outputs) {
  return std::make_unique<RowLoss>(loss, std::move(rows), std::move(targets), outputs);
}

}  // namespace multirung::federated
