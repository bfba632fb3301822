// Learns a cycle's weights by the solver that will use them. Its conjugate gradients and K-cycles have no simple
// adjoint, but it has few weights, so the gradient comes from differences.
#include <algorithm>
#include <deque>
#include <utility>

#include "learn/bfgs.hpp"
#include "learn/cycle_lesson.hpp"
#include "learn/families.hpp"
#include "learn/training.hpp"

namespace multirung {
namespace {

using Vector = Bfgs::Vector;

/// Few problems have levels of more than one group, so the groups are trained one after another.
constexpr std::array<std::pair<Role, Role>, 4> groups{{{Role::flat_cells, Role::graph},
                                                       {Role::finest_3d, Role::deep_3d},
                                                       {Role::finest_2d, Role::deep_2d},
                                                       {Role::line, Role::line}}};

struct Weight {
  Role role;
  float* value;
};

class CycleTrainer {
 public:
  CycleTrainer(std::span<const Example> examples, const TrainOptions& options)
      : options_(options),
        has_examples_(!examples.empty()),
        team_(has_examples_ ? 1 : options.threads),
        model_(options.start ? options.start->weights() : ModelWeights{}) {
    Random random(options.seed);
    const Model start(model_);
    for (const Example& example : examples) lessons_.emplace_back(example, start, random, options.threads);
    const std::vector<std::string> families = options.families.empty() ? cycle_families() : options.families;
    for (std::size_t i = 0; !has_examples_ && i < std::max<std::size_t>(families.size(), 4); ++i) {
      lessons_.emplace_back(make_family(families[i % families.size()], options.size, random).example(), start, random,
                            1);
    }
    first_losses_ = losses_ = measure({}, [](const CycleLesson&) { return true; });
  }

  Training run(const std::string& record) {
    const int steps = options_.steps.value_or(usual_steps());
    const auto is_used = [&](const auto& group) { return !weights_of(group).empty(); };
    Keeper keeper(options_, model_, record);
    keeper.begin(steps * static_cast<int>(std::ranges::count_if(groups, is_used)), rate());
    for (const auto& group : groups) {
      if (is_used(group)) train_group(weights_of(group), steps, keeper);
    }
    return keeper.finish();
  }

 private:
  /// For each lesson, the losses of its trials.
  using Losses = std::vector<Vector>;

  std::vector<Weight> weights_of(const std::pair<Role, Role>& group) {
    std::vector<Weight> weights;
    for (int index = static_cast<int>(group.first); index <= static_cast<int>(group.second); ++index) {
      const auto role = static_cast<Role>(index);
      if (std::ranges::none_of(lessons_, [=](const auto& lesson) { return lesson.uses(role); })) continue;
      LevelWeights& level = model_.cycle[index];
      for (float& weight : level.before) weights.push_back({role, &weight});
      weights.push_back({role, &level.correction});
      for (float& weight : level.after) weights.push_back({role, &weight});
    }
    return weights;
  }

  int usual_steps() {
    constexpr double budget = 6e10;
    double cost = 1;
    for (const CycleLesson& lesson : lessons_) {
      for (const auto& group : groups) {
        const std::vector<Weight> weights = weights_of(group);
        const auto used = std::ranges::count_if(weights, [&](Weight w) { return lesson.uses(w.role); });
        cost += lesson.cost() * static_cast<double>(used > 0 ? used + 2 : 0);
      }
    }
    return static_cast<int>(std::min(budget / cost, 30.0));
  }

  void train_group(const std::vector<Weight>& weights, int steps, Keeper& keeper) {
    float difference = 2e-3F;
    Vector x(weights.size());
    std::ranges::transform(weights, x.begin(), [](Weight weight) { return *weight.value; });
    Bfgs bfgs(x.size());
    for (int step = 0; step < steps; ++step) {
      const double value = objective(losses_);
      Vector gradient;
      for (const auto& [role, weight] : weights) {
        const float kept = std::exchange(*weight, *weight + difference);
        const auto is_affected = [role = role](const CycleLesson& lesson) { return lesson.uses(role); };
        gradient.push_back((objective(measure(losses_, is_affected)) - value) / difference);
        *weight = kept;
        keeper.report();
      }
      const auto is_affected = [&](const CycleLesson& lesson) {
        return std::ranges::any_of(weights, [&](Weight weight) { return lesson.uses(weight.role); });
      };
      const auto move_to = [&](const Vector& point) {
        for (std::size_t i = 0; i < x.size(); ++i)
          *weights[i].value = static_cast<float>(std::round(point[i] * 1e4) / 1e4);
        return objective(losses_ = measure(losses_, is_affected));
      };
      if (!bfgs.step(x, value, gradient, move_to)) {
        // Either this is the minimum, or rounding has drowned the differences.
        move_to(x);
        bfgs = Bfgs(x.size());
        difference *= -2;
        if (std::abs(difference) > 0.01F) return;
      }
      if (!has_examples_ || worst_setback(losses_) <= 0) keeper.offer(model_, rate());
      keeper.step();
    }
  }

  /// Brings the losses of the affected lessons up to date with the weights.
  [[nodiscard]] Losses measure(Losses losses, FunctionRef<bool(const CycleLesson&)> is_affected) const {
    const Model model(model_);
    losses.resize(lessons_.size());
    team_.deal(std::ssize(lessons_), [&](Index i, int) {
      if (is_affected(lessons_[i])) losses[i] = lessons_[i].losses(model);
    });
    return losses;
  }

  /// How much worse than at the start each trial is.
  [[nodiscard]] Vector setbacks(const Losses& losses) const {
    Vector all;
    for (std::size_t i = 0; i < losses.size(); ++i) {
      std::ranges::transform(losses[i], first_losses_[i], std::back_inserter(all), std::minus{});
    }
    return all;
  }

  [[nodiscard]] double worst_setback(const Losses& losses) const {
    const Vector all = setbacks(losses);
    return std::ranges::max(all);
  }

  /// A soft maximum, so that no trial pays for the others' gain. Among many, one that cannot gain must not stop the
  /// rest.
  [[nodiscard]] double objective(const Losses& losses) const {
    const double sharpness = has_examples_ ? 10 : 2;
    double sum = 0;
    for (const double setback : setbacks(losses)) sum += std::exp(sharpness * setback);
    return std::log(sum) / sharpness;
  }

  [[nodiscard]] double rate() const {
    double sum = 0;
    double count = 0;
    for (const Vector& lesson : losses_) {
      sum = std::accumulate(lesson.begin(), lesson.end(), sum);
      count += static_cast<double>(lesson.size());
    }
    return count > 0 ? std::exp(-std::exp(-sum / count)) : 0;
  }

  const TrainOptions& options_;
  bool has_examples_;
  /// The built-in problems are many and small, and take a thread each.
  Team team_;
  ModelWeights model_;
  std::deque<CycleLesson> lessons_;
  Losses first_losses_;
  Losses losses_;
};

}  // namespace

Training train_cycle(std::span<const Example> examples, const TrainOptions& options, const std::string& record) {
  return CycleTrainer(examples, options).run(record);
}

}  // namespace multirung
