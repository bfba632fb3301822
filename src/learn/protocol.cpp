#include "learn/protocol.hpp"

#include <algorithm>
#include <deque>

#include "learn/certify.hpp"
#include "learn/error_run.hpp"
#include "learn/unrolled.hpp"
#include "multigrid/grid_level.hpp"

namespace multirung {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Runs on until the error is down to `end`, to see that it stays below the threshold.
template <class Step, class Seconds>
Instance::Run count_steps(const Step& step, const Seconds& seconds, double threshold, double end) {
  constexpr std::size_t most_steps = 20000;
  Instance::Run run;
  while (run.errors.back() >= end) {
    const bool was_above = run.errors.back() >= threshold;
    run.errors.push_back(step());
    if (!(run.errors.back() < 1e6) || run.errors.size() > most_steps) return {std::move(run.errors), never, never};
    if (!was_above) continue;
    run.iterations = static_cast<double>(run.errors.size() - 1);
    run.seconds = seconds();
  }
  return run;
}

Kernel cross(float centre, float edge) {
  Kernel kernel{};
  kernel[13] = centre;
  kernel[4] = kernel[12] = kernel[14] = kernel[22] = edge;
  return kernel;
}

/// The multigrid of Hsieh et al. Its fields hold the fixed values too.
class IterateMultigrid {
 public:
  IterateMultigrid(const MaskedGrid& grid, const PaperProblem& made, int levels) : finest_(grid) {
    for (int level = 0; level < levels; ++level) {
      if (level > 0) coarse_.push_back(on(level - 1).coarsened());
      const MaskedGrid& own = on(level);
      const Fields& fields = fields_.emplace_back(
          Fields{own.make_field(), own.make_field(), own.make_field(), own.make_field(), own.make_field()});
      for_each_cell(own.layout().n, [&](const Triple& cell) {
        const Index node = made.at({cell[0] << level, 0, cell[2] << level});
        const Index at = own.layout().site(cell).at;
        const bool is_free = made.cells[node] == free_cell;
        fields.held[at] = is_free ? 0 : static_cast<float>(made.value[node]);
        fields.added[at] = is_free ? static_cast<float>(std::ldexp(made.f[node] / 4, 2 * level)) : fields.held[at];
        fields.u[at] = is_free ? static_cast<float>(made.start) : fields.held[at];
      });
    }
  }

  void cycle(int level = 0) const {
    const Fields& own = fields_[level];
    sweep_twice(level);
    if (level + 1 < std::ssize(fields_)) {
      const Fields& below = fields_[level + 1];
      on(level).convolve(cross(0.5F, 0.125F), own.u.data(), own.room.data());
      on(level + 1).subsample(on(level), own.room.data(), below.u.data());
      on(level + 1).combine(1, below.u.data(), 1, below.held.data(), below.u.data());
      cycle(level + 1);
      on(level + 1).spread(on(level), below.u.data(), own.nodes.data());
      on(level).convolve(linear_interpolation, own.nodes.data(), own.room.data());
      on(level).combine(1, own.room.data(), 1, own.held.data(), own.u.data());
    }
    sweep_twice(level);
  }

  [[nodiscard]] double distance_to(const float* answer) const {
    float* difference = fields_[0].room.data();
    finest_.multiply(1, fields_[0].u.data(), finest_.mask(), difference);
    finest_.combine(1, difference, -1, answer, difference);
    return std::sqrt(finest_.dot(difference, difference));
  }

 private:
  struct Fields {
    Buffer<float> u;
    Buffer<float> held;
    /// What Jacobi's step adds to the mean of the neighbours, or the fixed value.
    Buffer<float> added;
    Buffer<float> nodes;
    Buffer<float> room;
  };

  [[nodiscard]] const MaskedGrid& on(int level) const { return level == 0 ? finest_ : coarse_[level - 1]; }

  void sweep_twice(int level) const {
    const Fields& own = fields_[level];
    for (int sweep = 0; sweep < 2; ++sweep) {
      on(level).convolve(cross(0, 0.25F), own.u.data(), own.room.data());
      on(level).combine(1, own.room.data(), 1, own.added.data(), own.u.data());
    }
  }

  const MaskedGrid& finest_;
  std::deque<MaskedGrid> coarse_;
  std::vector<Fields> fields_;
};

}  // namespace

Instance::Instance(PaperProblem made, const Equation& equation)
    : made_(std::move(made)),
      solver_(shifted_solver(made_.example().problem, equation.shift(made_.extents[0]), 1)),
      answer_(exact_answer(shifted_solver(made_.example().problem, equation.shift(made_.extents[0]), 1),
                           made_.example().sources)),
      first_error_(made_.extents) {
  for (Index i = 0; i < answer_.values.size(); ++i) first_error_.values[i] = made_.start - answer_.values[i];
}

Instance::Run Instance::run(const Scheme& scheme, double threshold) const {
  ErrorRun errors(solver_, scheme, first_error_);
  Run run = count_steps([&] { return errors.step(); }, [&] { return errors.seconds(); }, threshold, threshold / 5);
  constexpr int long_run = 300;
  const bool is_network = scheme.model.weights().architecture.is_network();
  if (is_network && run.iterations < never && estimate_radius(solver_, scheme, long_run).spectral_radius >= 1) {
    run.iterations = run.seconds = never;
  }
  return run;
}

Instance::Run Instance::run_multigrid(int levels, double threshold) const {
  const OperatorGrid grid(solver_.hierarchy().finest_grid->grid_operator());
  const IterateMultigrid multigrid(grid, made_, levels);
  const Buffer<float> answer = masked_field(grid, answer_);
  const double first = multigrid.distance_to(answer.data());
  double seconds = 0;
  const auto step = [&] {
    const Stopwatch stopwatch;
    multigrid.cycle();
    seconds += stopwatch.seconds();
    return multigrid.distance_to(answer.data()) / first;
  };
  return count_steps(step, [&] { return seconds; }, threshold, threshold);
}

}  // namespace multirung
