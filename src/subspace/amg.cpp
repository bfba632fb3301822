#include "subspace/amg.hpp"

#include <stdexcept>

#include "matrix/messages.hpp"
#include "subspace/prolongation.hpp"
#include "subspace/relaxation.hpp"

namespace multirung::sparse {
namespace {

class LevelMaker {
 public:
  LevelMaker(std::vector<LevelInfo>& levels, FunctionRef<void()> pause) : levels_(levels), pause_(pause) {}

  Correction cycle(const Matrix& A, Candidates candidates) {
    pause_();
    constexpr Index small_enough = 400;
    const bool is_small = A.rows() <= small_enough;
    const Index bytes = A.entries() * Index{sizeof(double) + sizeof(std::int32_t)};
    levels_.push_back({is_small ? "direct" : "smoothed", {}, A.rows(), 1, bytes});
    if (is_small) return exact(A);

    const Correction forward = coloured_gauss_seidel(A);
    if (candidates.are_guessed) relax(forward, candidates.vectors);
    Coarsening coarse = coarsen(A, candidates);
    pause_();
    if (coarse.prolongation.columns() == 0 || 10 * coarse.prolongation.columns() > 9 * A.rows()) {
      return sequence({forward}, Sweep::symmetric);
    }
    const Recipe below = [&](const Matrix& matrix) { return cycle(matrix, std::move(coarse.candidates)); };
    return sequence({forward, on_subspace(A, {coarse.prolongation, below}), forward.transposed()});
  }

 private:
  /// Smoothing A v = 0 fits a guess to any scaling of the unknowns.
  static void relax(const Correction& forward, std::span<double> vectors) {
    const Correction sweeps = sequence({forward, forward.transposed()}, Sweep::symmetric);
    const std::vector<double> zero(forward.matrix().rows());
    for (; !vectors.empty(); vectors = vectors.subspan(zero.size())) sweeps.improve(zero, vectors.first(zero.size()));
  }

  std::vector<LevelInfo>& levels_;
  FunctionRef<void()> pause_;
};

}  // namespace

void require_near_null(std::span<const double> near_null, Index rows) {
  constexpr Index most = 64;
  if (near_null.empty()) return;
  if (rows == 0 || std::ssize(near_null) % rows != 0 || std::ssize(near_null) > most * rows) {
    throw std::invalid_argument("near_null has " + std::to_string(near_null.size()) +
                                " values; it must hold from 1 to 64 vectors of " + std::to_string(rows));
  }
  require_vector(near_null, "near_null", std::ssize(near_null));
}

Correction smoothed_aggregation(const Matrix& A, std::span<const double> near_null, std::vector<LevelInfo>& levels,
                                FunctionRef<void()> pause) {
  return LevelMaker(levels, pause).cycle(A, Candidates::on_finest(A, near_null));
}

Correction amg(const Matrix& A, std::span<const double> near_null) {
  require_square(A);
  require_near_null(near_null, A.rows());
  std::vector<LevelInfo> levels;
  return smoothed_aggregation(A, near_null, levels, [] {});
}

}  // namespace multirung::sparse
