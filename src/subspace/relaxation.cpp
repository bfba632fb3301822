// The basic iterations.
#include "subspace/relaxation.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "matrix/rows.hpp"
#include "subspace/method.hpp"

namespace multirung::sparse {
namespace {

/// omega / A_ii, or 0 where that has no value.
Buffer<double> over_diagonal(double omega, const Matrix& A) {
  require_positive(omega, "omega");
  require_square(A);
  Buffer<double> weights = diagonal_of(A);
  for (Index i = 0; i < A.rows(); ++i) weights[i] = std::isnormal(weights[i]) ? omega / weights[i] : 0;
  return weights;
}

class Diagonal final : public Correction::Method {
 public:
  Diagonal(const Matrix& matrix, Buffer<double> weights) : Method(matrix, true, 0), weights_(std::move(weights)) {}

  void apply(const double* r, double* z, Use /*use*/) const override {
    Team(A.threads()).share(A.rows(), 1, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) z[i] = weights_[i] * r[i];
    });
  }

 private:
  Buffer<double> weights_;
};

/// Runs of consecutive rows. A sweep takes the colours in turn, and no two runs of one colour are coupled.
struct Colouring {
  Index run;
  std::vector<std::vector<Index>> runs_of_colour;
};

Colouring colour_runs(const Matrix& A) {
  constexpr Index run = 2048;
  const Index runs = (A.rows() + run - 1) / run;
  Matrix coupling = from_rows(runs, runs, A.entries() / 8, A.threads(), [&](Index own, RowWriter& writer) {
    const Index first = A.starts()[own * run];
    const Index last = A.starts()[std::min((own + 1) * run, A.rows())];
    std::int32_t latest = -1;
    for (const std::int32_t column : A.indices().subspan(first, last - first)) {
      if (column / run != latest) writer.add(latest = column / run, 1);
    }
  });
  const Matrix mirrored = coupling.transposed();
  Colouring result{run, {}};
  std::vector<Index> colour_of(runs);
  std::vector<Index> taken_for(runs + 1, -1);
  for (Index own = 0; own < runs; ++own) {
    for (const Matrix::Row& row : {coupling.row(own), mirrored.row(own)}) {
      for (Index k = 0; k < row.size && row.columns[k] < own; ++k) taken_for[colour_of[row.columns[k]]] = own;
    }
    while (taken_for[colour_of[own]] == own) ++colour_of[own];
    if (colour_of[own] == std::ssize(result.runs_of_colour)) result.runs_of_colour.emplace_back();
    result.runs_of_colour[colour_of[own]].push_back(own);
  }
  return result;
}

class Relaxation final : public Correction::Method {
 public:
  Relaxation(const Matrix& matrix, double omega, Colouring colouring)
      : Method(matrix, false, 0), weights_(over_diagonal(omega, matrix)), colouring_(std::move(colouring)) {}

  void apply(const double* r, double* z, Use use) const override {
    std::fill_n(z, A.rows(), 0);
    improve(r, z, use);
  }

  void improve(const double* f, double* u, Use use) const override {
    const Index colours = std::ssize(colouring_.runs_of_colour);
    const Index run = colouring_.run;
    for (Index turn = 0; turn < colours; ++turn) {
      const std::vector<Index>& runs = colouring_.runs_of_colour[use.is_transposed ? colours - 1 - turn : turn];
      const Index cost = runs.size() > 1 ? run * A.entries() / (2 * A.rows()) : 0;
      Team(A.threads()).share(std::ssize(runs), cost, [&](Index begin, Index end) {
        for (const Index own : std::span(runs).subspan(begin, end - begin)) {
          relax(own * run, std::min((own + 1) * run, A.rows()), use.is_transposed, f, u);
        }
      });
    }
  }

 private:
  void relax(Index begin, Index end, bool is_backward, const double* f, double* u) const {
    const Index step = is_backward ? -1 : 1;
    for (Index i = is_backward ? end - 1 : begin; begin <= i && i < end; i += step) {
      u[i] += weights_[i] * (f[i] - dot(A.row(i), u));
    }
  }

  Buffer<double> weights_;
  Colouring colouring_;
};

double largest_row_sum(const Matrix& A) {
  double largest = 0;
  for (Index i = 0; i < A.rows(); ++i) {
    double sum = 0;
    for (const double value : std::span(A.row(i).values, A.row(i).size)) sum += std::abs(value);
    largest = std::max(largest, sum);
  }
  return largest > 0 ? largest : 1;
}

}  // namespace

Sweep parse_sweep(std::string_view name) {
  if (name == "forward") return Sweep::forward;
  if (name == "backward") return Sweep::backward;
  if (name == "symmetric") return Sweep::symmetric;
  throw std::invalid_argument("sweep is '" + std::string(name) + R"('; use "forward", "backward" or "symmetric")");
}

Correction richardson(const Matrix& A, std::optional<double> omega) {
  const double weight = omega ? *omega : 1 / largest_row_sum(A);
  require_positive(weight, "omega");
  Buffer<double> weights(A.rows());
  std::fill_n(weights.data(), A.rows(), weight);
  return make<Diagonal>(A, std::move(weights));
}

Correction jacobi(const Matrix& A, double omega, Index block) { return block_jacobi(A, omega, block, 0); }

Correction sor(const Matrix& A, double omega, Sweep sweep, Index block) { return block_sor(A, omega, sweep, block, 0); }

Correction gauss_seidel(const Matrix& A, Sweep sweep, Index block) { return sor(A, 1, sweep, block); }

Correction coloured_gauss_seidel(const Matrix& A) { return make<Relaxation>(A, 1, colour_runs(A)); }

Correction block_jacobi(const Matrix& A, double omega, Index size, int overlap) {
  if (size == 1 && overlap == 0) return make<Diagonal>(A, over_diagonal(omega, A));
  require_positive(omega, "omega");
  return parallel(A, blocks(A, size, overlap), omega);
}

Correction block_sor(const Matrix& A, double omega, Sweep sweep, Index size, int overlap) {
  if (size == 1 && overlap == 0) {
    const Correction forward = make<Relaxation>(A, omega, Colouring{A.rows(), {{0}}});
    return sequence({sweep == Sweep::backward ? forward.transposed() : forward},
                    sweep == Sweep::symmetric ? sweep : Sweep::forward);
  }
  require_positive(omega, "omega");
  const auto relaxed = [=](const Matrix& block) { return sum({exact(block)}, omega); };
  return successive(A, blocks(A, size, overlap, relaxed), sweep);
}

}  // namespace multirung::sparse
