// The spectra of A and of B A, and what follows from them for the iteration.
#include "analysis/krylov.hpp"
#include "methods/require.hpp"

namespace multirung::analysis {
namespace {

/// Checks the arguments too.
bool takes_dense(const sparse::Matrix& A, const Options& options) {
  require(options.tol > 0 && options.tol < 1, "tol must lie between 0 and 1");
  require(options.max_steps > 0, "max_steps must be at least 1");
  const bool dense = options.dense.value_or(A.rows() <= 500);
  if (dense) require_dense(A.rows(), "leave out the option dense");
  require_energy(A);
  return dense;
}

/// Whether a figure is positive. One that is 0 to nine places is not.
std::optional<bool> is_positive(Estimate figure) {
  if (figure.value > 10 * figure.uncertainty) return true;
  if (figure.value + figure.uncertainty < 1e-9) return false;
  return std::nullopt;
}

/// Of the eigenvalues of I - B A, for a symmetric B.
double largest_factor(const Spectrum& s) { return std::max(1 - s.smallest, s.largest - 1); }

/// The figures depend on how far the ends lie from 0, from 1 and from 2.
double accuracy_of_figures(const Spectrum& s) {
  const auto at = [&](double end, double uncertainty) {
    return uncertainty > 0 ? uncertainty / std::min({std::abs(end), std::abs(2 - end), largest_factor(s)}) : 0;
  };
  return std::max(at(s.smallest, s.smallest_uncertainty), at(s.largest, s.largest_uncertainty));
}

Convergence symmetric_convergence(Spectrum s) {
  const std::optional<bool> above_0 = is_positive({s.smallest, s.smallest_uncertainty});
  const std::optional<bool> below_2 = is_positive({2 - s.largest, s.largest_uncertainty});
  Convergence found;
  found.converges = above_0 == true || below_2 == false ? below_2 : above_0;
  found.spectral_radius = found.contraction = largest_factor(s);
  found.radius_uncertainty = std::max(1 - s.smallest - found.spectral_radius + s.smallest_uncertainty,
                                      s.largest - 1 - found.spectral_radius + s.largest_uncertainty);
  const double gain = std::min(s.smallest * (2 - s.smallest), s.largest * (2 - s.largest));
  found.xz_constant = found.converges != false && gain > 0 ? 1 / gain : INFINITY;
  for (const double eigenvalue : s.eigenvalues) found.factors.emplace_back(1 - eigenvalue);
  std::ranges::stable_sort(found.factors, [](auto a, auto b) { return abs(a) > abs(b); });
  found.spectrum = std::move(s);
  return found;
}

/// With E = I - B A, the symmetrisation has I - E* E in place of B A.
Convergence general_convergence(Spectrum symmetrised, std::vector<std::complex<double>> factors, double uncertainty) {
  const double gain = symmetrised.smallest;
  const std::optional<bool> contracts = is_positive({gain, symmetrised.smallest_uncertainty});
  const double radius = abs(factors.front());
  return {.converges = contracts == true ? true : is_positive({1 - radius, uncertainty}),
          .spectral_radius = radius,
          .radius_uncertainty = uncertainty,
          .contraction = std::sqrt(std::max(1 - gain, 0.0)),
          .xz_constant = contracts != false && gain > 0 ? 1 / gain : INFINITY,
          .symmetric = false,
          .spectrum = std::move(symmetrised),
          .factors = std::move(factors)};
}

/// A correction that works in single precision is symmetric to no more than this.
constexpr double symmetry_tolerance = 1e-6;

Convergence dense_convergence(const sparse::Correction& B, const Monitor& monitor) {
  const auto [F, rounding] = EnergyFactor(B.matrix());
  const Dense M = F.transpose() * times_columns(B, F, monitor);
  const auto spectrum_of_matrix = [error = rounding](const Dense& S) {
    return spectrum_of(symmetric_eigenpairs(S, Wanted::values).values, error);
  };
  if ((M - M.transpose()).norm() <= symmetry_tolerance * M.norm()) {
    return symmetric_convergence(spectrum_of_matrix((M + M.transpose()) / 2));
  }
  Spectrum symmetrised = spectrum_of_matrix(M + M.transpose() - M.transpose() * M);
  if (monitor) monitor({});
  const auto factors = general_eigenpairs(Dense::Identity(M.rows(), M.cols()) - M, Wanted::values).values;
  const double uncertainty = rounding * abs(1.0 - factors[0]) + 4 * machine_epsilon * M.norm();
  return general_convergence(std::move(symmetrised), {factors.begin(), factors.end()}, uncertainty);
}

/// Tries B and its transpose on random vectors, and refuses a pair that does not match.
bool proves_symmetric(EnergySpace& space, const sparse::Correction& B, const sparse::Correction& transposed) {
  const Vector x = space.noise(2).load;
  const Vector y = space.noise(3).load;
  const Vector z = times(B, x);
  const double norm = space.loaded(z).norm();
  // A product with a random unit vector is smaller than the norm by the root of the dimension.
  require(
      std::abs(y.dot(z) - x.dot(times(transposed, y))) <= 1e-3 * norm / std::sqrt(x.size()),
      "the correction does not match its transpose: it must be linear, and be symmetric or come with its transpose");
  return space.loaded(z - times(transposed, x)).norm() <= symmetry_tolerance * norm;
}

Convergence krylov_convergence(const sparse::Correction& B, const Options& options) {
  const sparse::Matrix& A = B.matrix();
  const sparse::Correction transposed = B.transposed();
  EnergySpace space(A, options.monitor);
  const auto accuracy = [](const Spectrum& s) { return accuracy_of_figures(s); };
  const auto plain = [&](const Loaded& x) { return times(B, x.load); };
  if (proves_symmetric(space, B, transposed)) return symmetric_convergence(lanczos(space, plain, accuracy, options));

  const auto symmetrised = [&](const Loaded& x) -> Vector {
    const Vector z = plain(x);
    return z + times(transposed, x.load - times(A, z));
  };
  const Dominant dominant = arnoldi(space, [&](const Loaded& x) -> Vector { return x.v - plain(x); }, options);
  Convergence found =
      general_convergence(lanczos(space, symmetrised, accuracy, options), {dominant.value}, dominant.uncertainty);
  found.arnoldi_steps = dominant.steps;
  return found;
}

}  // namespace

Spectrum spectrum(const sparse::Matrix& A, const Options& options) {
  if (takes_dense(A, options)) {
    const Index rank = EnergyFactor(A).factor.cols();
    return spectrum_of(symmetric_eigenpairs(to_dense(A), Wanted::values).values.tail(rank));
  }
  // The small end comes from the inverse, in a number of steps that does not grow with the condition number.
  EnergySpace space(A, options.monitor);
  const auto accuracy = [](const Spectrum& s) { return s.largest_uncertainty / s.largest; };
  const Spectrum inverse = lanczos(space, [&](const Loaded& x) { return space.solve(x.v); }, accuracy, options);
  const Spectrum direct = lanczos(space, [](const Loaded& x) { return x.load; }, accuracy, options);
  Spectrum found = spectrum_between({1 / inverse.largest, accuracy(inverse) / inverse.largest},
                                    {direct.largest, direct.largest_uncertainty});
  found.steps = inverse.steps + direct.steps;
  return found;
}

Convergence convergence(const sparse::Correction& B, const Options& options) {
  return takes_dense(B.matrix(), options) ? dense_convergence(B, options.monitor) : krylov_convergence(B, options);
}

}  // namespace multirung::analysis
