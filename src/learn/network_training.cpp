// Learns a network's kernels by Adam, with the gradient through every step of the iteration.
#include <algorithm>
#include <deque>
#include <stdexcept>

#include "learn/adam.hpp"
#include "learn/error_run.hpp"
#include "learn/training.hpp"
#include "learn/unrolled.hpp"

namespace multirung {
namespace {

using Kind = Architecture::Kind;

/// One geometry, with the answer that a random start is compared with.
struct Lesson {
  Lesson(const Example& example, double shift, const ModelWeights& model, int threads)
      : answer(exact_answer(shifted_solver(example.problem, shift, threads), example.sources)),
        solver(shifted_solver(example.problem, shift, threads)),
        unrolled(solver, model) {}

  /// A start of unit noise, less the answer. That is scaled into [-1, 1], and a sealed region has no mean to lose.
  [[nodiscard]] CellValues first_error(Random& random) const {
    CellValues error = normal_noise(solver.medium().n, random);
    const std::span exact(answer.values.data(), answer.values.size());
    const auto [least, most] = std::ranges::minmax_element(exact);
    const double scale = std::max({1.0, -*least, *most});
    for (Index i = 0; i < error.values.size(); ++i) error.values[i] -= exact[i] / scale;
    if (solver.sealed().count() > 0) solver.sealed().remove_means(error.iterate);
    return error;
  }

  /// The mean factor of the steps that bring the error down to 1e-8. Beyond `most_steps`, the last rate is taken to
  /// last.
  [[nodiscard]] double rate_of_a_solve(const Model& model, int most_steps, Random& random) const {
    constexpr double goal = 1e-8;
    const CellValues first = first_error(random);
    ErrorRun run(solver, {{.method = "unfixed-bias", .model = model}, 0}, first);
    std::vector<double> errors{1};
    while (errors.back() > goal && errors.back() < 1 / goal && std::ssize(errors) <= most_steps)
      errors.push_back(run.step());
    const std::size_t steps = errors.size() - 1;
    if (!(errors.back() > goal)) return std::pow(errors.back(), 1 / static_cast<double>(steps));
    const std::size_t late = steps - steps / 2;
    const double last_rate = std::pow(errors.back() / errors[steps / 2], 1 / static_cast<double>(late));
    if (last_rate >= 1) return last_rate;
    return std::pow(goal, 1 / (static_cast<double>(steps) + std::log(goal / errors.back()) / std::log(last_rate)));
  }

  CellValues answer;
  GridSolver solver;
  Unrolled unrolled;
};

/// How many axes an entry of a kernel is off the centre along.
int distance_of(int entry, int axes) {
  int distance = 0;
  for (int axis = 0; axis < axes; ++axis, entry /= 3) distance += entry % 3 == 1 ? 0 : 1;
  return distance;
}

/// Stacks of the paper's recipe start at random, as in its reference. A U-Net learns nothing from there.
ModelWeights fresh_weights(const TrainOptions& options, int axes, Random& random) {
  const bool is_paper = options.recipe == "paper";
  ModelWeights model{Architecture::named(options.kind), options.theta.value_or(0.8)};
  model.axes = axes;
  for (int i = 0; i < model.architecture.kernels() * model.kernel_size(); ++i) {
    const double blur = std::ldexp(1, -axes - distance_of(i % model.kernel_size(), axes));
    const bool is_random = is_paper && model.architecture.kind == Kind::conv;
    model.kernels.push_back(static_cast<float>(is_random ? random.between(-1, 1) / 3 : blur));
  }
  return model;
}

Setting setting_named(const std::string& name) {
  const auto* found = std::ranges::find(setting_names, name);
  if (found != setting_names.end()) return static_cast<Setting>(found - setting_names.begin());
  throw std::invalid_argument("family is '" + name + "'; for a network use square, l-shape, cylinders or source");
}

int axes_for(std::span<const Example> examples, const TrainOptions& options) {
  int axes = options.axes.value_or(2);
  for (const Example& example : examples) axes = std::max(axes, grid_shape(example.problem, example.sources).rank());
  if (!options.start) return axes;
  if (axes <= options.start->weights().axes) return options.start->weights().axes;
  throw std::invalid_argument("the model to start from has kernels of 2 axes, and the problems have 3");
}

class NetworkTrainer {
 public:
  NetworkTrainer(std::span<const Example> examples, const TrainOptions& options, const Equation& equation)
      : options_(options),
        equation_(equation),
        is_paper_(options.recipe == "paper"),
        has_examples_(!examples.empty()),
        random_(options.seed),
        model_(options.start ? options.start->weights()
                             : fresh_weights(options, axes_for(examples, options), random_)) {
    model_.axes = axes_for(examples, options);
    model_.theta = options.theta.value_or(model_.theta);
    for (Example example : examples) {
      example.problem.shape = grid_shape(example.problem, example.sources);
      final_.emplace_back(example, 0, model_, options.threads);
    }
    if (examples.empty()) final_ = built_in(options.size.value_or(usual_size()));
    parameters_.assign(model_.kernels.begin(), model_.kernels.end());
    for (int i = 0; i < model_.kernel_size(); ++i) parameters_[i] *= model_.theta;
    parameters_.push_back(1 - model_.theta);
  }

  Training run(const std::string& record) {
    // Fresh weights would diverge over the many steps of a large grid, so they begin on small ones.
    std::vector<int> early_sizes;
    for (int n = 17; !is_paper_ && !options_.start && n < longest_side(final_) && n <= (model_.axes == 2 ? 129 : 33);
         n = 2 * n - 1) {
      early_sizes.push_back(n);
    }
    const int steps = options_.steps.value_or(usual_steps());
    Keeper keeper(options_, model_, record);
    keeper.begin(steps * static_cast<int>(early_sizes.size() + 1), rate());
    for (const int n : early_sizes) {
      std::deque<Lesson> lessons = built_in(n);
      run_stage(lessons, steps, keeper);
    }
    run_stage(final_, steps, keeper);
    return keeper.finish();
  }

 private:
  [[nodiscard]] int usual_size() const {
    const bool is_stack = model_.architecture.kind == Kind::conv;
    if (model_.axes == 3) return is_paper_ && is_stack ? 17 : 33;
    return (is_stack ? 16 : 64) * (is_paper_ ? 1 : 4) + 1;
  }

  [[nodiscard]] int batch() const { return !is_paper_ ? 1 : model_.architecture.kind == Kind::conv ? 8 : 2; }

  [[nodiscard]] int usual_steps() const {
    constexpr double budget = 3e10;  // In cells times layers.
    const auto [kind, depth] = model_.architecture;
    const double layers = (kind == Kind::conv ? depth : 8) * (model_.axes == 2 ? 1 : 3) + 4;
    double cost = 0;
    for (const Lesson& lesson : final_)
      cost += layers * static_cast<double>(lesson.answer.values.size()) * 1.5 * fewest_steps(lesson);
    return static_cast<int>(std::min(budget * static_cast<double>(final_.size()) / cost / batch(), 3000.0));
  }

  static Index longest_side(const Lesson& lesson) { return std::ranges::max(lesson.solver.medium().n); }
  static Index longest_side(const std::deque<Lesson>& lessons) { return longest_side(lessons.front()); }

  /// Enough for news to cross the grid one and a half times, as far as the tape stays within a gigabyte or so.
  [[nodiscard]] int fewest_steps(const Lesson& lesson) const {
    if (is_paper_) return 10;
    const auto [kind, depth] = model_.architecture;
    const Index reach = kind == Kind::conv ? depth + 1 : 5 * ((1 << depth) - 1);
    const Index most = std::max<Index>(50'000'000 / lesson.answer.values.size(), 2);
    const Index crossing = 3 * longest_side(lesson) / (2 * reach) + (kind == Kind::conv ? 4 : 1);
    // Pores and contrast have slow modes that a short run does not see.
    return static_cast<int>(std::min(std::max<Index>(crossing, has_examples_ ? 24 : 0), most));
  }

  std::deque<Lesson> built_in(int n) {
    std::vector<std::string> families = options_.families;
    if (families.empty()) families.assign(setting_names.begin(), setting_names.begin() + (is_paper_ ? 1 : 3));
    require_room(cube_of(model_.axes, n), 24 * 200, Team(1));
    std::deque<Lesson> lessons;
    for (std::size_t i = 0; i < 24; ++i) {
      const PaperProblem made(setting_named(families[i % families.size()]), model_.axes, n, random_);
      lessons.emplace_back(made.example(), equation_.shift(n), model_, options_.threads);
    }
    return lessons;
  }

  void run_stage(std::deque<Lesson>& lessons, int steps, Keeper& keeper) {
    const bool is_stack = model_.architecture.kind == Kind::conv;
    Adam adam(parameters_.size(), is_stack ? 4e-3 : is_paper_ ? 1e-3 : 1e-2, steps);
    for (int step = 0; step < steps; ++step) {
      std::vector<double> gradient(parameters_.size());
      for (int sample = 0; sample < batch(); ++sample) {
        Lesson& lesson = lessons[(step * batch() + sample) % lessons.size()];
        const int fewest = fewest_steps(lesson);
        const auto length = static_cast<int>(is_paper_ ? random_.whole(1, 21) : random_.whole(fewest, 2 * fewest + 1));
        lesson.unrolled.loss(loss(), weights(), lesson.first_error(random_), length, gradient, tape_);
      }
      if (!is_paper_) tie(gradient);
      if (is_paper_ || options_.theta) gradient.back() = 0;
      adam.step(parameters_, gradient);
      parameters_.back() = std::clamp(parameters_.back(), 0.0, options_.theta ? 1 : 0.98);
      if (keeper.is_time_to_judge()) keeper.offer(to_model(), rate());
      keeper.step();
    }
  }

  /// Gives the entries of a kernel that the grid's symmetries exchange one gradient, so that they move as one.
  void tie(std::vector<double>& gradient) const {
    const int size = model_.kernel_size();
    for (std::size_t first = 0; first + 1 < gradient.size(); first += size) {
      std::array<double, 4> sums{};
      for (int i = 0; i < size; ++i) sums[distance_of(i, model_.axes)] += gradient[first + i];
      for (int i = 0; i < size; ++i) gradient[first + i] = sums[distance_of(i, model_.axes)];
    }
  }

  /// On the same samples each time. They run longer than any in training, so that a slowly growing mode shows, and for
  /// the caller's own problems as far as a solve would.
  double rate() {
    Random random(options_.seed, 1);
    const Index count = has_examples_ ? std::ssize(final_) : 6;
    double sum = 0;
    for (Index i = 0; i < count; ++i) {
      Lesson& lesson = final_[i];
      const int steps = (is_paper_ ? 2 : 3) * fewest_steps(lesson);
      const auto affordable =
          static_cast<int>(std::min<Index>(200'000'000 / count / lesson.answer.values.size(), 2000));
      sum += has_examples_
                 ? std::log(lesson.rate_of_a_solve(Model(to_model()), std::max(steps, affordable), random))
                 : lesson.unrolled.loss(Loss::log_rate, weights(), lesson.first_error(random), steps, {}, tape_);
    }
    return std::exp(sum / static_cast<double>(count));
  }

  [[nodiscard]] Loss loss() const { return is_paper_ ? Loss::squared_error : Loss::log_rate; }
  [[nodiscard]] std::vector<float> weights() const { return {parameters_.begin(), parameters_.end()}; }

  /// Every path through H passes its first kernel, which so carries the factor theta.
  [[nodiscard]] ModelWeights to_model() const {
    ModelWeights model = model_;
    model.theta = std::round((1 - parameters_.back()) * 1e6) / 1e6;
    for (std::size_t i = 0; i < model.kernels.size(); ++i) {
      model.kernels[i] = static_cast<float>(
          parameters_[i] / (static_cast<int>(i) < model.kernel_size() && model.theta > 0 ? model.theta : 1));
    }
    return model;
  }

  const TrainOptions& options_;
  Equation equation_;
  bool is_paper_;
  bool has_examples_;
  Random random_;
  ModelWeights model_;
  std::deque<Lesson> final_;
  /// The kernels, and then beta.
  std::vector<double> parameters_;
  Buffer<float> tape_;
};

}  // namespace

Training train_network(std::span<const Example> examples, const TrainOptions& options, const std::string& record,
                       const Equation& equation) {
  return NetworkTrainer(examples, options, equation).run(record);
}

}  // namespace multirung
