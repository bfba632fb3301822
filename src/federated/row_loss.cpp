// Least squares, logistic and softmax regression.
#include <array>

#include "federated/row_terms.hpp"
#include "federated/smooth_term.hpp"

namespace multirung::federated {
namespace {

class RowLoss final : public SmoothTerm {
 public:
  RowLoss(Loss loss, Rows rows, std::vector<double> targets, Index outputs)
      : loss_(loss),
        rows_(std::move(rows)),
        targets_(std::move(targets)),
        outputs_(outputs),
        z_(Rows::batch_size * outputs) {}

  Vector curvature(const Vector& x) override {
    Vector diagonal = Vector::Zero(x.size());
    rows_.for_each_batch([&](Rows::Batch batch) {
      find_probabilities(batch, x);
      for (Index i = 0; i < batch.count; ++i) {
        for (Index c = 0; c < outputs_; ++c) {
          double* own = diagonal.data() + c * rows_.width();
          const double weight = second_derivative(i, c, c) / count();
          rows_.for_each(batch.first + i, [=](Index k, double value) { own[k] += weight * value * value; });
        }
      }
    });
    return diagonal;
  }

  double smoothness() override {
    const double greatest_second_derivative = loss_ == Loss::squares ? 1 : loss_ == Loss::softmax ? 0.5 : 0.25;
    const auto gram = [&](const Vector& v) {
      Vector product = Vector::Zero(v.size());
      rows_.for_each_batch([&](Rows::Batch batch) {
        rows_.multiply(batch, v.data(), 1, z_.data());
        rows_.add_transposed(batch, z_.data(), 1, product.data());
      });
      return product;
    };
    return greatest_second_derivative * largest_eigenvalue(rows_.width(), gram, 1e-8) / count();
  }

  [[nodiscard]] Index cost() const override {
    constexpr Index cost_of_exponential = 30;
    return outputs_ * (2 * rows_.entries() + cost_of_exponential * rows_.count());
  }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(rows_.count()); }

  void differentiate_at(Point& point) override {
    point.gradient.setZero(point.x.size());
    LossSum losses;
    rows_.for_each_batch([&](Rows::Batch batch) {
      rows_.multiply(batch, point.x.data(), outputs_, z_.data());
      for (Index i = 0; i < batch.count; ++i) differentiate(loss_, outputs_of(i), targets_[batch.first + i], losses);
      rows_.add_transposed(batch, z_.data(), outputs_, point.gradient.data());
    });
    point.gradient /= count();
    point.value = losses.total() / count();
  }

  [[nodiscard]] double hessian_price() const override {
    if (rows_.width() == 0) return INFINITY;
    const auto size = static_cast<double>(outputs_ * rows_.width());
    const auto evaluation = static_cast<double>(cost());
    // A large factor would be slower to apply than the steps that it saves, and would outgrow the data.
    if (size > 100 && size * size > 4 * evaluation) return INFINITY;
    const auto entries = static_cast<double>(outputs_ * rows_.entries());
    return 1 + (entries * entries / count() + size * size * size / 6) / evaluation;
  }

  void add_hessian(const Vector& x, Eigen::MatrixXd& sum) override {
    const DenseBlock whole{sum.data(), sum.rows()};
    std::array<double, Rows::batch_size> weights{};
    rows_.for_each_batch([&](Rows::Batch batch) {
      find_probabilities(batch, x);
      for (Index c = 0; c < outputs_; ++c) {
        for (Index b = 0; b <= c; ++b) {
          for (Index i = 0; i < batch.count; ++i) weights[i] = second_derivative(i, b, c) / count();
          rows_.add_squares(batch, weights.data(), whole.from(b * rows_.width(), c * rows_.width()));
        }
      }
    });
  }

  std::span<double> outputs_of(Index i) { return std::span(z_).subspan(i * outputs_, outputs_); }

  void find_probabilities(Rows::Batch batch, const Vector& x) {
    if (loss_ == Loss::squares) return;
    rows_.multiply(batch, x.data(), outputs_, z_.data());
    for (Index i = 0; i < batch.count; ++i) {
      if (loss_ == Loss::softmax) {
        softmax(outputs_of(i));
      } else {
        z_[i] = 1 / (1 + std::exp(std::abs(z_[i])));
      }
    }
  }

  /// Of row i's loss by the scores b and c, given the probabilities p: diag(p) - p p^T.
  double second_derivative(Index i, Index b, Index c) {
    const std::span<const double> p = outputs_of(i);
    return loss_ == Loss::squares ? 1 : p[b] * ((b == c ? 1 : 0) - p[c]);
  }

  Loss loss_;
  Rows rows_;
  std::vector<double> targets_;
  Index outputs_;
  /// For the batch in hand.
  std::vector<double> z_;
};

}  // namespace

std::unique_ptr<Term> smooth_loss(Loss loss, Rows rows, std::vector<double> targets, Index outputs) {
  return std::make_unique<RowLoss>(loss, std::move(rows), std::move(targets), outputs);
}

}  // namespace multirung::federated
