// Training a model, judging one, and measuring the experiments of the paper on the unfixed-bias iterator.
#pragma once

#include <cstdint>
#include <functional>
#include <multirung/solver.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace multirung {

/// A problem to train on. Its right side may be zero, since random errors are used too.
struct Example {
  Problem problem;
  Sources sources{};
};

struct TrainingProgress {
  int step;
  int steps;
  /// The best so far. Keep it, if the training may be cancelled.
  const Model& best;
  /// Whether `best` has changed since the last call.
  bool improved;
  /// Of `best` on fixed samples: the mean factor by which a step shrinks the error.
  double rate;
};

struct TrainOptions {
  /// "cycle", "convL" or "unetK". By default that of `start`, or else "cycle".
  std::string kind{};
  /// "rate" learns theta too, with a loss on the rate over mixed shapes. "paper" is the paper's recipe for a network.
  std::string recipe = "rate";
  /// The weights to begin with. By default, for the caller's examples, the shipped model of this kind if there is one.
  std::optional<Model> start{};
  /// The built-in problems to use if there are no examples. By default all that suit the kind and the recipe.
  std::vector<std::string> families{};
  /// Their number of axes, for a network, and their cells along each.
  std::optional<int> axes{};
  std::optional<int> size{};
  /// Holds a network's theta at this value. The paper's recipe holds it at 0.8 by default.
  std::optional<double> theta{};
  /// By default as many as fit a fixed amount of work, which is about a minute.
  std::optional<int> steps{};
  std::uint64_t seed = 1;
  int threads = 0;
  /// Called at least once a step, on the calling thread. It cancels the training by throwing.
  std::function<void(const TrainingProgress&)> monitor{};
};

struct Training {
  /// Never worse than the start, on the samples that judge it.
  Model model;
  double start_rate = 0;
  double rate = 0;
  int steps = 0;
  double seconds = 0;
};

/// The same options and examples give the same model, on one instruction set.
Training train(std::span<const Example> examples, const TrainOptions& options = {});

/// An estimate, by power iteration from a random error, of the spectral radius of a stationary method on one geometry.
/// For the unfixed-bias iterator it is that of the whole state, u and the bias.
struct Certificate {
  double spectral_radius = 0;
  /// How far the estimate moved when the steps were last doubled.
  double uncertainty = 0;
  int steps = 0;
  /// Whether the estimate is below 1 by more than that.
  bool converges = false;
};

/// The method "auto" stands for "unfixed-bias" here. `most_steps` is by default about ten seconds' worth.
Certificate certify(const Problem& problem, SetupOptions options = {}, std::optional<int> most_steps = {});

/// The paper's four settings.
constexpr std::array<std::string_view, 4> setting_names{"square", "l-shape", "cylinders", "source"};

/// One row of the paper's tables. A figure is NaN where the paper has none, and infinite where an instance diverged.
struct TableRow {
  int table = 1;
  std::string model;
  /// "paper", "rate", or empty for a method that learns nothing.
  std::string recipe;
  /// Of the Helmholtz or heat equation.
  int a = 0;
  double theta = 0;
  std::string baseline;
  /// The cost of reaching 1% of the first error, as a share of the baseline's.
  std::array<double, 4> layers{};
  std::array<double, 4> ops{};
  std::array<double, 4> paper_layers{};
  /// For the same, as the mean over all instances.
  double iterations = 0;
  double seconds = 0;
};

struct Curve {
  std::string name;
  std::vector<double> x;
  std::vector<double> y;
};

struct ReproduceOptions {
  /// Of each setting.
  int instances = 8;
  std::uint64_t seed = 1;
  int threads = 0;
  /// Called with the rows or points that are done and their total, on the calling thread. It cancels by throwing.
  std::function<void(int, int)> monitor{};
};

/// Table 1 (Poisson), 2 (Helmholtz) or 3 (heat). The models of the paper's recipe are trained anew.
std::vector<TableRow> reproduce_table(int table, const ReproduceOptions& options = {});

/// Figure 1 (layers against theta) or 2 (the error against the iterations).
std::vector<Curve> reproduce_curves(int figure, const ReproduceOptions& options = {});

/// Figure 3: the answer for one instance of each setting.
std::vector<Result> reproduce_settings(const ReproduceOptions& options = {});

}  // namespace multirung
