#include "learn/certify.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "learn/error_run.hpp"

namespace multirung {

Certificate estimate_radius(const GridSolver& solver, const Scheme& scheme, int most_steps, const Monitor& monitor) {
  constexpr double range = 250;  // Of the error's logarithm, well within that of doubles.
  Random random(1);
  const CellValues start = normal_noise(solver.medium().n, random);
  ErrorRun run(solver, scheme, start);
  std::vector<double> logs{0};
  // The mean rate over the second half of the steps, since the first belongs to the faster modes.
  const auto rate_at = [&](int steps) {
    const int half = steps / 2;
    return std::exp((logs[steps] - logs[half]) / (steps - half));
  };

  Certificate result;
  while (result.steps < most_steps && std::abs(logs.back()) < range) {
    const double error = run.step();
    if (monitor) monitor({result.steps + 1, error});
    if (error == 0) return {0, 0, result.steps + 1, true};
    if (!std::isfinite(error)) return {std::numeric_limits<double>::infinity(), 0, result.steps + 1, false};
    logs.push_back(std::log(error));
    result.spectral_radius = rate_at(++result.steps);
    result.uncertainty = std::abs(result.spectral_radius - rate_at((result.steps + 1) / 2));
    if (result.steps >= 256 && std::has_single_bit(logs.size() - 1) && result.uncertainty < 1e-7) break;
  }
  result.converges = result.spectral_radius + std::max(result.uncertainty, 1e-7) < 1;
  return result;
}

Certificate certify(const Problem& problem, SetupOptions options, std::optional<int> most_steps) {
  if (options.method == "auto") options.method = "unfixed-bias";
  if (options.method == "cg") throw std::invalid_argument("cg is not a stationary method, and has no spectral radius");
  if (most_steps && *most_steps < 4) {
    throw std::invalid_argument("steps is " + std::to_string(*most_steps) + "; it must be at least 4");
  }
  const Shape shape = grid_shape(problem);
  const Scheme scheme(options, shape.rank());
  Setup setup(Team(options.threads, nullptr, open_device(options.device)), options.monitor);
  const GridSolver solver(setup.read(problem, 16 + scheme.bytes_per_cell()), scheme, setup);
  constexpr Index work = 1'000'000'000;
  const auto usual_steps = static_cast<int>(std::clamp<Index>(work / shape.count(), 64, 32768));
  return estimate_radius(solver, scheme, most_steps.value_or(usual_steps), options.monitor);
}

}  // namespace multirung
