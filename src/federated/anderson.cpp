#include "federated/anderson.hpp"

#include <Eigen/Cholesky>

namespace multirung::federated {

Vector Trail::add(Vector image, Vector residual) {
  Vector products = Vector::Constant(1, residual.squaredNorm());
  if (last_) {
    if (std::ssize(differences_) == depth_) differences_.pop_front();
    const Vector& newest = differences_.emplace_back(image - last_->image, residual - last_->residual).residual;
    products.conservativeResize(2 + std::ssize(differences_));
    products[1] = residual.dot(newest);
    for (Index i = 0; i < std::ssize(differences_); ++i) products[2 + i] = differences_[i].residual.dot(newest);
    image_before_ = std::move(last_->image);
  }
  last_ = {std::move(image), std::move(residual)};
  return products;
}

Vector Trail::next(const Mix& mix) {
  if (mix.retreats) {
    forget();
    return image_before_;
  }
  Vector u = last_->image;
  for (Index i = 0; i < mix.gamma.size(); ++i) u -= mix.gamma[i] * differences_[i].image;
  return u;
}

void Trail::forget() {
  last_.reset();
  differences_.clear();
}

Mix Anderson::mix(const Vector& products) {
  const double square = products[0];
  // A plain step never lengthens the residual, so twice the least length shows that the secants no longer hold.
  if (has_extrapolated_ && !(square <= 4 * least_square_)) {
    forget();
    return {.retreats = true};
  }
  least_square_ = std::min(least_square_, square);
  if (!std::exchange(has_last_, true)) return {};

  const Index count = products.size() - 2;
  const Index kept = count - 1;
  Eigen::MatrixXd gram(count, count);
  gram.topLeftCorner(kept, kept) = gram_.bottomRightCorner(kept, kept);
  gram.col(kept) = products.tail(count);
  gram.row(kept) = products.tail(count);
  Vector right(count);
  right << right_.tail(kept) + products.segment(2, kept), products[1];
  gram_ = gram;
  right_ = right;

  // The first term allows for rounding. The second bounds gamma where the residual hardly changes.
  gram.diagonal().array() = (1 + 1e-10) * gram.diagonal().array() + 1e-6 * square;
  const Eigen::LLT<Eigen::MatrixXd, Eigen::Upper> factor(gram);
  has_extrapolated_ = factor.info() == Eigen::Success;
  return {has_extrapolated_ ? Vector(factor.solve(right)) : Vector()};
}

void Anderson::forget() { *this = Anderson(depth_); }

}  // namespace multirung::federated
