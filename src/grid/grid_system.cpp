#include "grid/grid_system.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace multirung {

GridSystem::GridSystem(const GridOperator& A, const SealedRegions& sealed, const RightSide& b, Iterate u,
                       WorkVectors vectors, Profile& profile)
    : A_(A),
      sealed_(sealed),
      b_(b),
      u_(u),
      vectors_(vectors),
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
  remove_means();
  const auto timer = profile_.time(0, "true residual");
  if (std::isnormal(expected)) unit_ = expected / ideal_norm_;
  return residual_in_range(nullptr);
}

TrueNorms GridSystem::residual_in_range(const FieldRows* start) {
  constexpr double leeway = 1e5;
  constexpr double far = 1e150;  // A sum of squares is lost when its terms are off by more than this.
  const auto run = [&](const FieldRows* first) { return passes_.true_residual(A_, b_, first, u_, unit_, vectors_.r); };
  TrueNorms norms = run(start);
  if (std::isinf(norms.residual) || (norms.residual == 0 && norms.solution == 0)) {
    unit_ = norms.residual == 0 ? 1 / far : far;
    norms = run(nullptr);
  }
  if (const double off = norms.residual / ideal_norm_; std::isnormal(off) && (off > leeway || off < 1 / leeway)) {
    unit_ *= off;
    norms = run(nullptr);
  }
  return {unit_ * norms.residual, unit_ * norms.solution, unit_ * norms.rounding};
}

void GridSystem::remove_means() {
  if (sealed_.regions().empty()) return;
  const auto timer = profile_.time(0, "remove means");
  std::vector<double> means;
  for (const auto& total : sealed_.totals([&](Index k, Index j, double*) -> const double* { return u_.row(k, j); })) {
    means.push_back(total.sum / static_cast<double>(sealed_.regions()[means.size()].cells));
  }
  const Triple& n = A_.layout().n;
  A_.traversal().team().share(n[0] * n[1], n[2], [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) sealed_.subtract(means, row / n[1], row % n[1], u_.row(row / n[1], row % n[1]));
  });
}

Products GridSystem::measure(bool with_step) {
  const auto timer = profile_.time(0, "inner products");
  Products products = passes_.measure(A_, vectors_, with_step);
  products.correction_norm *= unit_;
  return products;
}

Step GridSystem::advance(double a, double b) {
  const auto timer = profile_.time(0, "step");
  const Step step = passes_.advance(A_, vectors_, static_cast<float>(a), static_cast<float>(b), u_, unit_);
  return {step.pAp, unit_ * step.norm, unit_ * step.residual};
}

}  // namespace multirung
