#include "analysis/krylov.hpp"

#include <utility>

#include "learn/random.hpp"
#include "methods/require.hpp"

namespace multirung::analysis {
namespace {

/// Lanczos's T. `beside[i]` joins the rows i and i + 1, and the last of them leads out of T.
struct Tridiagonal {
  /// Those of T - shift, if it is definite with this sign, and else none.
  [[nodiscard]] std::vector<double> pivots(double shift, double sign) const {
    std::vector<double> found(diagonal.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      found[i] = diagonal[i] - shift - (i > 0 ? beside[i - 1] * beside[i - 1] / found[i - 1] : 0);
      if (sign * found[i] <= 0) return {};
    }
    return found;
  }

  /// The smallest Ritz value for the sign 1, or the largest for -1, with its residual.
  [[nodiscard]] Estimate end(double sign) const {
    const double norm = to_vector(diagonal).cwiseAbs().maxCoeff() + 2 * to_vector(beside).maxCoeff();
    if (norm == 0) return {};
    double outside = -2 * sign * norm;
    double inside = -outside;
    while (std::abs(outside - inside) > 4 * machine_epsilon * norm) {
      const double middle = (outside + inside) / 2;
      (pivots(middle, sign).empty() ? inside : outside) = middle;
    }
    // Inverse iteration. Where lost orthogonality has made copies of the value, this start picks the converged one.
    const std::vector<double> d = pivots(outside - sign * 1e-12 * norm, sign);
    const Index last = std::ssize(d) - 1;
    Vector y = Vector::Unit(last + 1, 0);
    for (int pass = 0; pass < 3; ++pass) {
      for (Index i = 1; i <= last; ++i) y[i] -= beside[i - 1] / d[i - 1] * y[i - 1];
      y[last] /= d[last];
      for (Index i = last; i-- > 0;) y[i] = (y[i] - beside[i] * y[i + 1]) / d[i];
      y.stableNormalize();
    }
    return {inside, beside.back() * std::abs(y[last])};
  }

  std::vector<double> diagonal;
  std::vector<double> beside;
};

/// An orthonormal real basis for the first `count` eigenvectors, and for their conjugates.
Dense real_span(const Eigenpairs<std::complex<double>>& pairs, Index count) {
  Dense Q(pairs.vectors.rows(), 0);
  const auto append = [&](Vector q) {
    for (int pass = 0; pass < 2; ++pass) q -= Q * (Q.transpose() * q);
    if (q.norm() < 1e-12) return;
    Q.conservativeResize(Eigen::NoChange, Q.cols() + 1);
    Q.rightCols(1) = q.normalized();
  };
  for (Index j = 0; j < count; ++j) {
    if (pairs.values[j].imag() < 0) continue;
    append(pairs.vectors.col(j).real());
    append(pairs.vectors.col(j).imag());
  }
  return Q;
}

}  // namespace

EnergySpace::EnergySpace(const sparse::Matrix& A, Monitor monitor)
    : matrix_(A), monitor_(std::move(monitor)), roots_(diagonal_roots(A)) {}

Loaded EnergySpace::loaded(Vector v) const {
  const double size = bulk(v);
  require(std::isfinite(size), "the eigenvalues are beyond the range of double precision");
  Vector load = times(matrix_, v);
  if (v.dot(load) < -1e-7 * size) refuse_indefinite();
  return {std::move(v), std::move(load)};
}

double EnergySpace::normalise(Loaded& x) {
  const double norm = x.norm();
  if (norm == 0) return 0;
  x.v /= norm;
  x.load /= norm;
  rounding_ = std::max(rounding_, machine_epsilon * bulk(x.v));
  return norm;
}

Loaded EnergySpace::noise(std::uint64_t seed) {
  Random random(seed);
  Loaded x = loaded(roots_.unaryExpr([&](double root) { return random.between(-1, 1) / root; }));
  normalise(x);
  return x;
}

Loaded EnergySpace::start() {
  const Loaded rough = noise(1);
  Loaded smooth = loaded(solve(rough.v.cwiseProduct(roots_.cwiseAbs2())));
  normalise(smooth);
  most_bulk_ = std::max(most_bulk_, 100 * bulk(smooth.v));  // So much is due to the condition of A.
  Loaded both = loaded(rough.v + smooth.v);
  normalise(both);
  return both;
}

bool EnergySpace::is_drowning(const Loaded& x) const { return bulk(x.v) > most_bulk_ * x.norm() * x.norm(); }

void EnergySpace::drop_null_part(Loaded& x) { x = loaded(solve(x.load)); }

Vector EnergySpace::solve(const Vector& b) {
  if (!solver_) solver_.emplace(matrix_, sparse::SetupOptions{.monitor = monitor_});
  return to_vector(solver_->solve(span_of(b), {.tol = 1e-10, .imbalance = Imbalance::remove, .monitor = monitor_}).u);
}

Spectrum lanczos(EnergySpace& space, Operator apply, FunctionRef<double(const Spectrum&)> accuracy,
                 const Options& options) {
  Tridiagonal T;
  Loaded current = space.start();
  Loaded previous = current;
  double beta = 0;
  double reached = 1;
  for (int step = 1, next_look = 1;; ++step) {
    const Vector image = apply(current) - beta * previous.v;
    const double alpha = image.dot(current.load);
    Loaded next = space.loaded(image - alpha * current.v);
    if (space.is_drowning(next)) {
      space.drop_null_part(current);
      space.drop_null_part(next);
    }
    beta = space.normalise(next);
    T.diagonal.push_back(alpha);
    T.beside.push_back(beta);

    const bool is_last = beta == 0 || step == options.max_steps;
    if (is_last || step == next_look) {
      const Estimate low = T.end(1);
      const Estimate high = T.end(-1);
      const double noise = space.rounding() * std::max(-low.value, high.value);
      const auto to_gain = [&](Estimate end) { return Estimate{end.value, std::max(end.uncertainty - noise, 0.0)}; };
      reached = accuracy(spectrum_between(to_gain(low), to_gain(high)));
      if (is_last || reached <= options.tol) {
        Spectrum found = spectrum_between({low.value, low.uncertainty + noise}, {high.value, high.uncertainty + noise});
        found.steps = step;
        return found;
      }
      next_look += 1 + step / 32;
    }
    if (options.monitor) options.monitor({step, reached});
    previous = std::exchange(current, std::move(next));
  }
}

// It keeps apply(V_k) = V_(k+1) H, where V has orthonormal columns and H has k + 1 rows.
Dominant arnoldi(EnergySpace& space, Operator apply, const Options& options) {
  constexpr Index most = 32;
  constexpr Index kept = 12;
  Loaded x = space.start();
  Dense V(x.v.size(), most + 1);
  Dense H = Dense::Zero(most + 1, most);
  V.col(0) = x.v;
  Index k = 0;
  double reached = 1;
  for (int step = 1;; ++step) {
    if (options.monitor) options.monitor({step, reached});
    x = space.loaded(apply(x));
    for (int pass = 0; pass < 2; ++pass) {
      const Vector h = V.leftCols(k + 1).transpose() * x.load;
      x = space.loaded(x.v - V.leftCols(k + 1) * h);
      H.col(k).head(k + 1) += h;
      // Once V spans the range of A, this leaves only rounding errors, which the next pass must take away.
      if (pass == 0 && space.is_drowning(x)) space.drop_null_part(x);
    }
    const bool is_noise = x.norm() <= space.rounding();
    const double beta = H(k + 1, k) = is_noise ? 0 : space.normalise(x);
    V.col(++k) = x.v;

    const bool is_last = beta <= space.rounding() || step == options.max_steps;
    if (k < most && !is_last) continue;
    const auto ritz = general_eigenpairs(H.topLeftCorner(k, k), Wanted::vectors);
    const double radius = abs(ritz.values[0]);
    const double residual = beta * abs(ritz.vectors(k - 1, 0));
    reached = residual / std::min(radius, std::abs(1 - radius));
    if (is_last || reached <= options.tol || residual <= space.rounding()) {
      return {ritz.values[0], residual + space.rounding(), step};
    }

    const Dense Q = real_span(ritz, kept);
    const Dense HQ = H * Q;
    k = Q.cols();
    V.leftCols(k) = V.leftCols(most) * Q;
    V.col(k) = x.v;
    H.setZero();
    H.topLeftCorner(k, k) = Q.transpose() * HQ.topRows(most);
    H.row(k).head(k) = HQ.row(most);
  }
}

}  // namespace multirung::analysis
