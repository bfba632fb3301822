#include "blackbox/null_space.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <multirung/sparse.hpp>
#include <numeric>
#include <random>
#include <utility>

#include "grid/frame.hpp"
#include "matrix/algebra.hpp"

namespace multirung::sparse {
namespace {

/// About sixteen roundings of single precision, all in one direction.
constexpr double excusable_imbalance = 1e-6;

[[noreturn]] void refuse_imbalance(const Matrix& A, Index first, double share) {
  const std::string row = std::to_string(first);
  const std::string evidence = A.at(first, first) == 0 ? "row " + row + " is empty, and b[" + row + "] is not 0"
                                                       : "on the rows connected to row " + row + ", " +
                                                             format_number(share, 2) + " of b lies along a null vector";
  refuse_inconsistent(evidence + R"(; balance b, or pass imbalance="remove" (--imbalance remove) for least squares)");
}

}  // namespace

void refuse_inconsistent(const std::string& evidence) {
  throw InconsistentError(
      "the matrix is singular to working precision and b is not in its range, so there is no solution: " + evidence);
}

NullSpace::NullSpace(const Matrix& A, Survey& survey) : A_(A), parts_(A), nullities_(parts_.count()) {
  const auto total = [&](Survey::Sum kind, const auto& term) {
    return parts_.sums([&](Index i) { return survey.kinds_of_sum[i] == kind ? term(survey.row_sums[i]) : 0; });
  };
  const auto size = [](double sum) { return std::abs(sum); };
  const std::vector<double> grounds = total(Survey::Sum::significant, size);
  if (!std::ranges::contains(grounds, 0)) return;
  const std::vector<double> doubts = total(Survey::Sum::doubtful, size);
  const std::vector<double> net = total(Survey::Sum::doubtful, std::identity());
  const auto constants_on = [&](const auto& is_chosen) {
    Layer layer = zeros(A.rows());
    parts_.for_each([&](Index i, Index part) { layer[i] = grounds[part] == 0 && is_chosen(part) ? 1 : 0; });
    orthonormalise(layer);
    return layer;
  };
  // A weak ground makes sums positive, and rounding does not.
  const auto is_doubtful = [&](Index part) { return net[part] < doubts[part] / 2; };
  if (std::reduce(doubts.begin(), doubts.end()) > 0) doubtful_ = constants_on(is_doubtful);
  add(constants_on([&](Index part) { return doubts[part] == 0; }));
  sealed_parts_ = dimension();
  parts_.for_each([&](Index i, Index part) { survey.row_sums[i] = nullities_[part] > 0 ? 0 : survey.row_sums[i]; });
}

Index NullSpace::dimension() const { return std::reduce(nullities_.begin(), nullities_.end()); }

void NullSpace::project_along(const Layer& layer, double* x) const {
  const std::vector<double> components = parts_.sums([&](Index i) { return layer[i] * x[i]; });
  parts_.for_each([&](Index i, Index part) { x[i] -= components[part] * layer[i]; });
}

void NullSpace::project(double* x) const {
  for (const Layer& layer : layers_) project_along(layer, x);
}

void NullSpace::orthonormalise(Layer& layer) const {
  const auto square = [&](Index i) { return layer[i] * layer[i]; };
  const std::vector<double> before = parts_.sums(square);
  project(layer.data());
  project(layer.data());  // Twice is enough.
  std::vector<double> factors = parts_.sums(square);
  for (Index part = 0; part < parts_.count(); ++part) {
    factors[part] = factors[part] > 1e-16 * before[part] ? 1 / std::sqrt(factors[part]) : 0;
  }
  parts_.for_each([&](Index i, Index part) { layer[i] *= factors[part]; });
}

Index NullSpace::keep_if_null(Layer& layer) const {
  // Both are measured as if A had a diagonal of ones.
  const Buffer<double> diagonal = diagonal_of(A_);
  const std::vector<double> sizes = parts_.sums([&](Index i) { return diagonal[i] * layer[i] * layer[i]; });
  const std::vector<double> products = parts_.sums(
      [&](Index i) { return diagonal[i] > 0 ? std::pow(dot(A_.row(i), layer.data()), 2) / diagonal[i] : 0; });
  const auto is_null = [&](Index part) { return products[part] <= std::pow(3 * null_energy, 2) * sizes[part]; };
  parts_.for_each([&](Index i, Index part) { layer[i] = is_null(part) ? layer[i] : 0; });
  Index changed = 0;
  for (Index part = 0; part < parts_.count(); ++part) changed += is_null(part) ? 0 : 1;
  return changed;
}

void NullSpace::add(Layer layer) {
  const std::vector<double> sizes = parts_.sums([&](Index i) { return std::abs(layer[i]); });
  if (std::reduce(sizes.begin(), sizes.end()) == 0) return;
  for (Index part = 0; part < parts_.count(); ++part) nullities_[part] += sizes[part] > 0 ? 1 : 0;
  layers_.push_back(std::move(layer));
}

void NullSpace::add_if_null(std::span<const double> candidates) {
  for (; !candidates.empty(); candidates = candidates.subspan(A_.rows())) {
    Layer layer(candidates.begin(), candidates.begin() + A_.rows());
    keep_if_null(layer);
    orthonormalise(layer);
    add(std::move(layer));
  }
}

std::vector<Index> NullSpace::missing(const std::vector<Index>& grounded) const {
  std::vector<Index> counts(parts_.count());
  for (const Index unknown : grounded) ++counts[parts_.of(unknown)];
  for (Index part = 0; part < parts_.count(); ++part)
    counts[part] = std::max<Index>(counts[part] - nullities_[part], 0);
  return counts;
}

void NullSpace::search(std::vector<Index> wanted, const Factorisation& shifted, FunctionRef<void()> pause) {
  constexpr int fewest_steps = 3;
  constexpr int most_steps = 12;
  const Buffer<double> diagonal = diagonal_of(A_);
  std::vector<double> room(shifted.room());
  std::minstd_rand random;
  for (Index depth = 0; depth < std::ranges::max(wanted); ++depth) {
    Layer layer(A_.rows());
    parts_.for_each([&](Index i, Index part) {
      if (wanted[part] > depth) layer[i] = (static_cast<double>(random()) * 0x1p-30 - 1) / std::sqrt(diagonal[i]);
    });
    Layer found;
    for (int step = 1; step <= most_steps; ++step) {
      pause();
      // The factor keeps the result near length 1, whatever the units of A.
      for (Index i = 0; i < A_.rows(); ++i) layer[i] *= null_energy * diagonal[i];
      shifted.solve(layer.data(), layer.data(), room.data());
      orthonormalise(layer);
      if (step < fewest_steps) continue;
      found = layer;
      if (keep_if_null(found) == 0) break;
    }
    const Index before = dimension();
    add(std::move(found));
    if (dimension() == before) return;
  }
}

double NullSpace::imbalance_along(const Layer& layer, const double* b, Imbalance imbalance) const {
  const double length = norm({b, b + A_.rows()});
  const std::vector<double> sums = parts_.sums([&](Index i) { return layer[i] * b[i]; });
  const std::vector<double> sizes = parts_.sums([&](Index i) { return std::abs(layer[i] * b[i]); });
  double largest = 0;
  for (Index part = 0; part < parts_.count(); ++part) {
    // Where b is a product with A, or the null vector is 0, there may be nothing but rounding errors to compare.
    const double share = sums[part] != 0 ? std::abs(sums[part]) / std::max(sizes[part], 1e-5 * length) : 0;
    largest = std::max(largest, share);
    if (share <= excusable_imbalance || imbalance == Imbalance::remove) continue;
    refuse_imbalance(A_, parts_.first_of(part), share);
  }
  return largest;
}

double NullSpace::balance(double* b, Imbalance imbalance) const {
  double largest = doubtful_.empty() ? 0 : imbalance_along(doubtful_, b, imbalance);
  largest = largest > excusable_imbalance ? largest : 0;
  if (layers_.empty() && largest == 0) return 0;
  const double length = norm({b, b + A_.rows()});
  if (largest > 0) project_along(doubtful_, b);
  for (const Layer& layer : layers_) largest = std::max(largest, imbalance_along(layer, b, imbalance));
  project(b);
  project(b);  // What is left of a b that lay mostly in the null space is unbalanced again, by rounding.
  if (norm({b, b + A_.rows()}) <= 1e-14 * length) std::fill_n(b, A_.rows(), 0);
  return largest;
}

}  // namespace multirung::sparse
