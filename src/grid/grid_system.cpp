#include "grid/grid_system.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace multirung {

GridSystem::GridSystem(Finest& level, const SealedRegions& sealed, const RightSide& b, Iterate u, const Energy* energy,
                       Profile& profile)
    : level_(level),
      sealed_(sealed),
      b_(b),
      u_(u),
      energy_(energy),
      profile_(profile),
      ideal_norm_(1 / std::sqrt(b.medium().contrast)) {}

TrueNorms GridSystem::begin(const FieldRows& start) {
  const auto timer = profile_.time(0, "true residual");
  const TrueNorms norms = residual_in_range(&start);
  if (std::isfinite(norms.residual)) return norms;
  b_.refuse_non_finite();
  throw std::invalid_argument("f, value or guess is too large for double precision beside k and c; change the units");
}

TrueNorms GridSystem::recompute_residual(double expected) {
  if (sealed_.count() > 0) {
    const auto timer = profile_.time(0, "remove means");
    level_.settle(u_);
    sealed_.remove_means(u_);
  }
  const auto timer = profile_.time(0, "true residual");
  if (std::isnormal(expected)) unit_ = expected / ideal_norm_;
  return residual_in_range(nullptr);
}

TrueNorms GridSystem::residual_in_range(const FieldRows* start) {
  constexpr double leeway = 1e5;
  constexpr double far = 1e150;  // A sum of squares is lost when its terms are off by more than this.
  const auto run = [&](const FieldRows* first) { return level_.true_residual(b_, first, u_, unit_); };
  TrueNorms norms = run(start);
  if (std::isinf(norms.residual) || (norms.residual == 0 && norms.solution == 0)) {
    unit_ = norms.residual == 0 ? 1 / far : far;
    norms = run(nullptr);
  }
  if (const double off = norms.residual / ideal_norm_; std::isnormal(off) && (off > leeway || off < 1 / leeway)) {
    unit_ *= off;
    norms = run(nullptr);
  }
  const double product = norms.drop_dot_r * unit_ * unit_;
  const double size = energy_ != nullptr ? std::sqrt((*energy_)(product * b_.medium().scale)) : unit_ * norms.solution;
  return {unit_ * norms.residual, size, unit_ * norms.rounding, product};
}

double GridSystem::energy_norm(double product) const {
  return unit_ * std::sqrt(std::abs(product) * b_.medium().scale);
}

Products GridSystem::measure(bool with_step) {
  const auto timer = profile_.time(0, "inner products");
  Products products = level_.measure(with_step);
  // A poor correction can be large and yet nearly orthogonal to r.
  const double energy = std::max(std::abs(products.rz), products.zAz);
  products.correction_norm = energy_ != nullptr ? energy_norm(energy) : unit_ * products.correction_norm;
  return products;
}

Step GridSystem::advance(double a, double b) {
  const auto timer = profile_.time(0, "step");
  const Step step = level_.advance(static_cast<float>(a), static_cast<float>(b), u_, unit_);
  return {step.pAp, energy_ != nullptr ? energy_norm(step.pAp) : unit_ * step.norm, unit_ * step.residual};
}

void GridSystem::negated_product() {
  const auto timer = profile_.time(0, "product");
  level_.negated_product();
}

void GridSystem::add(double weight, const float* direction) {
  const auto timer = profile_.time(0, "step");
  level_.add(weight * unit_, direction, u_);
}

}  // namespace multirung
