// Hierarchies from given prolongations. A coarse level is a subspace whose solver is the method again.
#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "subspace/method.hpp"

namespace multirung::sparse {
namespace {

void require_cycle(const CycleOptions& options) {
  constexpr int most = 1000;
  if (std::min(options.before, options.after) < 0 || std::max(options.before, options.after) > most) {
    throw std::invalid_argument("before and after are " + std::to_string(options.before) + " and " +
                                std::to_string(options.after) + "; each must be from 0 to 1000");
  }
  if (options.visits < 1 || options.visits > most) {
    throw std::invalid_argument("visits is " + std::to_string(options.visits) +
                                "; use 1 for a V-cycle or 2 for a W-cycle");
  }
}

}  // namespace

Correction multigrid(const Matrix& A, std::span<const Matrix> prolongations, const CycleOptions& options) {
  require_cycle(options);
  if (prolongations.empty()) return options.coarsest(A);
  const Recipe below = [&](const Matrix& coarse) {
    return sequence(std::vector(options.visits, multigrid(coarse, prolongations.subspan(1), options)));
  };
  const Correction smoother = options.smoother ? options.smoother(A) : gauss_seidel(A);
  std::vector steps(options.before, smoother);
  steps.push_back(on_subspace(A, {prolongations.front(), below}));
  steps.insert(steps.end(), options.after, smoother.transposed());
  return sequence(std::move(steps));
}

Correction bpx(const Matrix& A, std::span<const Matrix> prolongations, const Recipe& smoother) {
  if (prolongations.empty()) return exact(A);
  const Recipe below = [&](const Matrix& coarse) { return bpx(coarse, prolongations.subspan(1), smoother); };
  return sum({smoother ? smoother(A) : jacobi(A), on_subspace(A, {prolongations.front(), below})});
}

std::vector<Subspace> multilevel_frame(std::span<const Matrix> prolongations, const Recipe& solver) {
  if (prolongations.empty()) throw std::invalid_argument("the list of prolongations is empty");
  std::vector<Index> all(prolongations.front().rows());
  std::ranges::iota(all, 0);
  std::vector<Subspace> spaces{{std::move(all), solver}};
  for (const Matrix& P : prolongations) spaces.emplace_back(spaces.back().basis ? *spaces.back().basis * P : P, solver);
  spaces.back().solver = exact;
  return spaces;
}

}  // namespace multirung::sparse
