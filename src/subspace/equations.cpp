#include "subspace/equations.hpp"

#include <cmath>
#include <limits>

#include "matrix/algebra.hpp"
#include "matrix/exact_sum.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

struct RowResidual {
  double value;
  /// The sum of the sizes of its terms.
  double terms;
};

RowResidual exact_residual(const Matrix::Row& row, double b, const double* u) {
  ExactSum sum;
  sum.add(b);
  double terms = std::abs(b);
  for (Index k = 0; k < row.size; ++k) {
    sum.add_product(-row.values[k], u[row.columns[k]]);
    terms += std::abs(row.values[k] * u[row.columns[k]]);
  }
  return {sum.value(), terms};
}

RowResidual network_residual(const Matrix::Row& row, double b, const double* u, double own, double row_sum) {
  double product = row_sum * own;
  double size = 0;
  for (Index k = 0; k < row.size; ++k) {
    product += row.values[k] * (u[row.columns[k]] - own);
    size += std::abs(row.values[k] * u[row.columns[k]]);
  }
  return {b - product, std::abs(b) + size};
}

}  // namespace

TrueNorms Equations::residual(double* r) const {
  const auto timer = profile.time(0, "true residual");
  if (project) project(u);
  const Sums sums = share_rows(A, [&](Index begin, Index end) {
    Sums part{};
    for (Index i = begin; i < end; ++i) {
      const auto [value, terms] = row_sums != nullptr ? network_residual(A.row(i), b[i], u, u[i], row_sums[i])
                                                      : exact_residual(A.row(i), b[i], u);
      r[i] = value;
      part += {{{value * value, u[i] * u[i], terms * terms}}};
    }
    return part;
  });
  return {std::sqrt(sums[0]), std::sqrt(sums[1]), std::numeric_limits<double>::epsilon() * std::sqrt(sums[2])};
}

void watch_curvature(const Equations& equations, const Products& products, const Step& last, double unit) {
  if (!equations.judge) return;
  if (products.zAz < 0) equations.judge(unit * products.zAz, products.correction_norm);
  if (last.pAp <= 0) return;
  const double overlap = products.zAp / last.pAp;
  const double energy = products.zAz - overlap * products.zAp;
  // A smaller difference may be rounding.
  if (energy < -1e-3 * products.zAz) {
    equations.judge(unit * energy, products.correction_norm + std::abs(overlap) * last.norm);
  }
}

MatrixSystem::MatrixSystem(const Equations& equations, const sparse::Correction& B)
    : equations_(equations),
      B_(B),
      r_(equations.A.rows()),
      z_(r_.size()),
      Az_(r_.size()),
      p_(r_.size()),
      Ap_(r_.size()) {}

TrueNorms MatrixSystem::recompute_residual(double /*expected*/) {
  const TrueNorms norms = equations_.residual(r_.data());
  last_.residual = norms.residual;
  return norms;
}

void MatrixSystem::apply() {
  const auto timer = equations_.profile.time(0, "correction");
  // B may magnify what lies in the null space, and that would pass for an error.
  if (equations_.project) equations_.project(r_.data());
  B_.apply(r_.values(), {z_.data(), z_.data() + z_.size()});
  if (equations_.project) equations_.project(z_.data());
}

Products MatrixSystem::measure(bool with_step) {
  const auto timer = equations_.profile.time(0, "inner products");
  const Matrix& A = equations_.A;
  const Products products = Products::from(share_rows(A, [&](Index begin, Index end) {
    Sums part{};
    for (Index i = begin; i < end; ++i) {
      const double Az = Az_[i] = dot(A.row(i), z_.data());
      const double p = with_step ? p_[i] : 0;
      part += {{{r_[i] * z_[i], z_[i] * Az, r_[i] * p, Az * p, z_[i] * z_[i]}}};
    }
    return part;
  }));
  watch_curvature(equations_, products, last_, 1);
  constexpr Products of_no_step{.zAz = 1};
  return last_.residual < equations_.settled_residual && next_step_is_null(products) ? of_no_step : products;
}

bool MatrixSystem::next_step_is_null(const Products& products) const {
  const double overlap = last_.pAp > 0 ? products.zAp / last_.pAp : 0;
  const double of_diagonal = diagonal_energy(equations_.A, [&](Index i) { return z_[i] - overlap * p_[i]; });
  // A difference of energies is only so exact, and a step that has all but cancelled says nothing.
  const double energy = std::abs(products.zAz - overlap * products.zAp) + null_energy * std::abs(products.zAz);
  return energy < null_energy * of_diagonal;
}

Step MatrixSystem::advance(double a, double b) {
  const auto timer = equations_.profile.time(0, "step");
  const Sums sums = Team(equations_.A.threads()).share(r_.size(), 2, [&](Index begin, Index end) {
    Sums part{};
    for (Index i = begin; i < end; ++i) {
      const double p = p_[i] = a * z_[i] + b * p_[i];
      const double Ap = Ap_[i] = a * Az_[i] + b * Ap_[i];
      const double r = r_[i] -= Ap;
      equations_.u[i] += p;
      part += {{{p * Ap, p * p, r * r}}};
    }
    return part;
  });
  return last_ = {sums[0], std::sqrt(sums[1]), std::sqrt(sums[2])};
}

}  // namespace multirung::sparse
