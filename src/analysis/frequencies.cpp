#include "analysis/frequencies.hpp"

#include <numeric>

#include "analysis/dense.hpp"
#include "learn/random.hpp"
#include "methods/require.hpp"

namespace multirung::analysis {

Activation parse_activation(const std::string& name) {
  require(name == "hat" || name == "relu", "activation is '" + name + "': use hat or relu");
  return name == "hat" ? Activation::hat : Activation::relu;
}

void require_size(int size) {
  require(size >= 1 && size <= 1024, "size is " + std::to_string(size) + ": give from 1 to 1024");
}

ErrorByFrequency start_record(std::vector<Index> frequencies, int last) {
  require(last >= 0, "steps must not be negative");
  std::vector<int> steps;
  for (Index step = 0, stride = 1; step < last; step += stride) {
    steps.push_back(static_cast<int>(step));
    if (step == 100 * stride) stride *= 10;
  }
  steps.push_back(last);
  return {std::move(frequencies), std::move(steps), {}};
}

ErrorByFrequency start_record(Index modes, int last) {
  std::vector<Index> frequencies(modes);
  std::ranges::iota(frequencies, 1);
  return start_record(std::move(frequencies), last);
}

ErrorByFrequency error_by_frequency(const sparse::Correction& B, int steps, std::span<const double> error,
                                    const Monitor& monitor) {
  const sparse::Matrix& A = B.matrix();
  require_dense(A.rows(), "the error by frequency needs every eigenvector, so study a smaller matrix");
  require_energy(A);
  require(error.empty() || std::ssize(error) == A.rows(), "error needs a value for each row of the matrix");
  Vector e = to_vector(error);
  require(e.allFinite(), "error has a value that is not finite");
  ErrorByFrequency record = start_record(A.rows(), steps);

  const auto [values, modes] = symmetric_eigenpairs(to_dense(A), Wanted::vectors);
  if (values[0] < -1e-7 * values.maxCoeff()) refuse_indefinite();
  if (error.empty()) {
    // With equal signs, the modes of a grid would add up to a spike.
    Random random(1);
    Vector signs(A.rows());
    for (double& sign : signs) sign = std::copysign(1, random.between(-1, 1));
    e = modes * signs;
  }
  const std::vector<double> no_source(A.rows());
  int step = 0;
  for (const int next : record.steps) {
    for (; step < next && e.allFinite(); ++step) {
      if (monitor) monitor({step + 1, e.norm()});
      B.improve(no_source, span_of(e));
    }
    const Vector amplitudes = modes.transpose() * e;
    for (const double value : amplitudes) record.amplitudes.push_back(std::isnan(value) ? INFINITY : std::abs(value));
  }
  return record;
}

}  // namespace multirung::analysis
