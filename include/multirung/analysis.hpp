// The theory of iterative methods, as tools. A is symmetric positive semi-definite, and every figure is taken on its
// range. Bad input throws std::invalid_argument.
#pragma once

#include <complex>
#include <cstdint>
#include <multirung/corrections.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace multirung::analysis {

/// The most unknowns of a dense computation.
constexpr Index dense_limit = 1024;

struct Options {
  /// Whether to use dense matrices, which give every eigenvalue. By default, up to 500 unknowns.
  std::optional<bool> dense{};
  /// Otherwise Krylov's methods run until each figure has about this relative uncertainty, or for `max_steps` each.
  double tol = 1e-3;
  int max_steps = 3000;
  Monitor monitor{};
};

struct Spectrum {
  double smallest = 0;
  double largest = 0;
  /// Infinite unless `smallest` is positive.
  double condition_number = 0;
  /// There is an eigenvalue this near to each end. Lanczos's method approaches the ends from within.
  double smallest_uncertainty = 0;
  double largest_uncertainty = 0;
  /// Rising. Lanczos's method gives the two ends alone.
  std::vector<double> eigenvalues;
  /// Of Lanczos's method, or 0 if the computation was dense.
  int steps = 0;
};

Spectrum spectrum(const sparse::Matrix& A, const Options& options = {});

/// Of u += B (f - A u).
struct Convergence {
  /// Empty if the spectral radius is too near 1 to tell.
  std::optional<bool> converges;
  /// Of I - B A: the factor by which a step shrinks the error in the long run.
  double spectral_radius = 0;
  /// The radius is exact for an iteration this near, in the energy norm. If B is symmetric, it bounds the error.
  double radius_uncertainty = 0;
  /// |I - B A|_A: the factor in the worst single step.
  double contraction = 0;
  /// K = 1 / (1 - contraction^2), or infinity if there is no contraction.
  double xz_constant = 0;
  bool symmetric = true;
  /// Of B A. If B is not symmetric, its symmetrisation B + B^T - B^T A B stands for it.
  Spectrum spectrum;
  /// The eigenvalues of I - B A, by falling modulus. Krylov's methods give the outermost alone.
  std::vector<std::complex<double>> factors;
  /// Of Arnoldi's method, which finds the radius if B is neither symmetric nor dense.
  int arnoldi_steps = 0;
};

Convergence convergence(const sparse::Correction& B, const Options& options = {});

/// Xu and Zikatanov's K for successive correction on the subspaces: a sweep has |I - B A|_A^2 = 1 - 1 / K. It comes
/// from the expanded system, and runs no sweep. The subspaces may have `dense_limit` dimensions in all. K is infinite
/// if a sweep is no contraction, as when they do not span the range of A.
double xz_constant(const sparse::Matrix& A, std::span<const sparse::Subspace> subspaces);

struct ErrorByFrequency {
  /// The numbers of the modes, where 1 is the smoothest.
  std::vector<Index> frequencies;
  /// Every step from 0 to 100, every tenth to 1000, and so on, and the last.
  std::vector<int> steps;
  /// The size of each mode in the error, with a row for each of `steps`.
  std::vector<double> amplitudes;
};

/// The modes are the unit eigenvectors of A, by rising eigenvalue. By default the first error holds each of them once.
/// A may have `dense_limit` unknowns.
ErrorByFrequency error_by_frequency(const sparse::Correction& B, int steps, std::span<const double> error = {},
                                    const Monitor& monitor = {});

struct BasisOptions {
  /// "hat" or "relu". Both span the piecewise linear functions on (0, 1) that vanish at 0.
  std::string activation = "hat";
  /// "h1" or "l2".
  std::string norm = "h1";
  /// The number of cells, and of functions. At most 1024.
  int size = 64;
  int steps = 10000;
};

struct Basis {
  /// The products of the functions in the norm: the stiffness or the mass matrix.
  std::vector<double> matrix;
  Spectrum spectrum;
  /// The unit eigenvectors as functions, smoothest first. Each is a row of values at x = h, 2 h, ..., 1.
  std::vector<double> modes;
  /// Under gradient descent with the step 1 / `spectrum.largest`.
  ErrorByFrequency error;
};

Basis basis(const BasisOptions& options = {});

/// For the network u(x) = sum of a_i activation(w_i x + b_i) on (0, 1), in which a, w and b are all trained.
struct NetworkOptions {
  /// "hat" or "relu".
  std::string activation = "relu";
  /// "fit" lowers the L2 error. "poisson" lowers the energy of -u'' = f with u(0) = 0 and u'(1) = 0.
  std::string problem = "fit";
  /// "gd", "sgd" or "adam".
  std::string optimiser = "adam";
  /// The answer is the sum of sin((k - 1/2) pi x) over these k, which may not exceed `size`. For "poisson"
  /// each term is divided by (k - 1/2) pi, so that all have the same energy.
  std::vector<Index> frequencies{1, 4, 16};
  /// The number of neurons, at most 1024. The loss is taken on a grid of four times as many cells.
  int size = 64;
  int steps = 2000;
  /// Adam's step size, by default 0.003. For the others, the step times the loss's largest curvature, by default 1.
  std::optional<double> rate{};
  /// The cells that a step draws at random. By default 32 for "sgd", and "adam" uses the whole grid.
  std::optional<int> batch{};
  std::uint64_t seed = 1;
  Monitor monitor{};
};

struct TrainedNetwork {
  /// In multiples of the terms of the answer.
  ErrorByFrequency error;
  /// At each of `error.steps`: half the square of the error in L2, or in energy.
  std::vector<double> loss;
  /// The network and the answer at the nodes of the grid, from x = 0 to 1.
  std::vector<double> u;
  std::vector<double> answer;
};

TrainedNetwork train_network(const NetworkOptions& options = {});

/// A few lines for people to read.
std::string to_string(const Spectrum& spectrum);
std::string to_string(const Convergence& convergence);
std::string to_string(const ErrorByFrequency& error);
std::string to_string(const Basis& basis);
std::string to_string(const TrainedNetwork& network);

}  // namespace multirung::analysis
