// The experiments of the paper: what is compared with what, and the paper's own figures.
#include <algorithm>
#include <atomic>
#include <map>
#include <stdexcept>

#include "learn/protocol.hpp"
#include "learn/training.hpp"

namespace multirung {
namespace {

using Figures = std::array<double, 4>;
constexpr double none = std::numeric_limits<double>::quiet_NaN();
constexpr Figures unpublished{none, none, none, none};

/// A row before it is measured. Its baseline is Jacobi at n = 65 if `levels` is 0, and else multigrid at n = 257.
struct Entry {
  Equation equation;
  std::string_view model;
  std::string_view recipe;
  double theta;
  int levels;
  Figures paper = unpublished;
};

constexpr Figures conv1{.175, .206, .221, .163};
constexpr Figures conv2{.146, .169, .175, .142};
constexpr Figures conv3{.155, .176, .185, .153};
constexpr Figures conv4{.171, .194, .203, .162};
constexpr Figures unet2{.029, .033, .032, .028};
constexpr Figures unet3{.014, .014, .015, .014};

constexpr std::array<Entry, 43> entries{{
    {{1, 0}, "jacobi", "", none, 0},
    {{1, 0}, "conv1", "paper", 1, 0, {.432, .432, .432, .431}},
    {{1, 0}, "conv2", "paper", 1, 0, {.286, .286, .286, .285}},
    {{1, 0}, "conv3", "paper", 1, 0, {.219, .219, .220, .217}},
    {{1, 0}, "conv4", "paper", 1, 0, {.224, .224, .224, .222}},
    {{1, 0}, "unet2", "paper", 1, 2, {.091, .090, .091, .079}},
    {{1, 0}, "unet3", "paper", 1, 3, {.220, .213, .201, .185}},
    {{1, 0}, "conv1", "paper", 0.8, 0, conv1},
    {{1, 0}, "conv2", "paper", 0.8, 0, conv2},
    {{1, 0}, "conv3", "paper", 0.8, 0, conv3},
    {{1, 0}, "conv4", "paper", 0.8, 0, conv4},
    {{1, 0}, "unet2", "paper", 0.8, 2, unet2},
    {{1, 0}, "unet3", "paper", 0.8, 3, unet3},
    {{1, 0}, "conv1", "rate", none, 0, conv1},
    {{1, 0}, "conv2", "rate", none, 0, conv2},
    {{1, 0}, "conv3", "rate", none, 0, conv3},
    {{1, 0}, "conv4", "rate", none, 0, conv4},
    {{1, 0}, "unet2", "rate", none, 2, unet2},
    {{1, 0}, "unet3", "rate", none, 3, unet3},
    {{1, 0}, "cycle", "rate", none, 3, unet3},
    {{1, 0}, "chebyshev", "", none, 0},
    {{1, 0}, "cg", "", none, 0},
    {{1, 0}, "sor", "", none, 0},
    {{1, 0}, "multigrid", "", none, 0},
    {{1, 0}, "multigrid", "", none, 3},
    {{2, 1}, "conv1", "paper", 1, 0, {.422, .394, .423, .258}},
    {{2, 1}, "conv1", "paper", 0.8, 0, {.183, .232, .258, .186}},
    {{2, 1}, "conv2", "paper", 0.8, 0, {.160, .173, .181, .145}},
    {{2, 2}, "conv1", "paper", 1, 0, {.396, .344, .350, .270}},
    {{2, 2}, "conv1", "paper", 0.8, 0, {.178, .214, .230, .172}},
    {{2, 2}, "conv2", "paper", 0.8, 0, {.145, .174, .176, .139}},
    {{2, 3}, "conv1", "paper", 1, 0, {.383, .405, .513, .381}},
    {{2, 3}, "conv1", "paper", 0.8, 0, {.150, .161, .179, .194}},
    {{2, 3}, "conv2", "paper", 0.8, 0, {.155, .170, .172, .197}},
    {{3, 1}, "conv1", "paper", 0.8, 0, {.247, .196, .208, .242}},
    {{3, 1}, "conv2", "paper", 0.8, 0, {.212, .177, .187, .207}},
    {{3, 1}, "conv3", "paper", 0.8, 0, {.259, .203, .220, .251}},
    {{3, 2}, "conv1", "paper", 0.8, 0, {.241, .207, .202, .235}},
    {{3, 2}, "conv2", "paper", 0.8, 0, {.208, .186, .198, .205}},
    {{3, 2}, "conv3", "paper", 0.8, 0, {.253, .237, .227, .243}},
    {{3, 3}, "conv1", "paper", 0.8, 0, {.261, .245, .243, .260}},
    {{3, 3}, "conv2", "paper", 0.8, 0, {.214, .199, .202, .208}},
    {{3, 3}, "conv3", "paper", 0.8, 0, {.285, .239, .244, .254}},
}};

std::vector<Entry> entries_of(int table) {
  std::vector<Entry> chosen;
  std::ranges::copy_if(entries, std::back_inserter(chosen),
                       [=](const Entry& entry) { return entry.equation.table == table; });
  for (int a = 1; a <= 3 && table > 1; ++a) {
    for (const std::string_view method : {"cg", "sor", "multigrid"})
      chosen.push_back({{table, a}, method, "", none, 0});
  }
  std::ranges::stable_sort(chosen, [](const Entry& x, const Entry& y) { return x.equation.a < y.equation.a; });
  return chosen;
}

Scheme scheme_of(const Entry& entry, const ReproduceOptions& options) {
  const std::string name(entry.model);
  if (entry.recipe.empty()) return {{.method = name, .model = "classical"}, 2};
  if (entry.recipe == "rate") return {{.method = "unfixed-bias", .model = name}, 2};
  const TrainOptions training{
      .kind = name, .recipe = "paper", .theta = entry.theta, .seed = options.seed, .threads = 1};
  return {{.method = "unfixed-bias", .model = train_network({}, training, "", entry.equation).model}, 2};
}

/// No model is trained on these streams of random numbers.
Instance instance_of(const Entry& entry, int setting, int number, const ReproduceOptions& options) {
  Random random(options.seed, 1000 + 4 * number + setting);
  return {{static_cast<Setting>(setting), 2, entry.levels == 0 ? 65 : 257, random}, entry.equation};
}

/// The multigrid baseline cannot reach 1% where there is a source.
double threshold_of(const Entry& entry, int setting) {
  return entry.levels > 0 && static_cast<Setting>(setting) == Setting::source ? 0.1 : 0.01;
}

Instance::Run run_baseline(const Entry& entry, const Instance& instance, double threshold) {
  return entry.levels > 0 ? instance.run_multigrid(entry.levels, threshold)
                          : instance.run({{.method = "jacobi"}, 2}, threshold);
}

/// The layers and the operations of one iteration, over those of the baseline's.
std::pair<double, double> costs_of(const Entry& entry, const Scheme& scheme) {
  const auto [kind, depth] = scheme.model.weights().architecture;
  if (kind == Architecture::Kind::conv) return {1 + depth, ((scheme.theta == 1 ? 4 : 6) + 9 * depth) / 4.0};
  if (kind == Architecture::Kind::unet) return {1, 2.25};
  if (entry.levels > 0 || entry.model == "jacobi") return {1, 1};
  // A V-cycle has four sweeps, a residual and two transfers on each level, and each level is a quarter of the last.
  if (entry.model == "multigrid") return {7 * 4 / 3.0, 1.2 * 7 * 4 / 3};
  return {1, entry.model == "cg" ? 2.25 : 1.5};
}

/// Calls `job(i)` for each i, as threads come free.
void share_out(int count, const ReproduceOptions& options, FunctionRef<void(int)> job) {
  std::atomic<int> done = 0;
  Team(options.threads).deal(count, [&](Index item, int thread) {
    job(static_cast<int>(item));
    ++done;
    if (thread == 0 && options.monitor) options.monitor(done, count);
  });
}

std::vector<TableRow> measure(const std::vector<Entry>& chosen, int settings, const ReproduceOptions& options) {
  if (options.instances < 1 || options.instances > 1000) {
    throw std::invalid_argument("instances is " + std::to_string(options.instances) + "; use 1 to 1000");
  }
  // Rows of one equation and size share their baseline's counts.
  const int runs = settings * options.instances;
  std::map<std::pair<int, int>, std::vector<double>> baselines;
  for (const Entry& entry : chosen) {
    std::vector<double>& counts = baselines[{entry.equation.a, entry.levels}];
    if (!counts.empty()) continue;
    counts.resize(runs);
    share_out(runs, options, [&](int run) {
      const Instance instance = instance_of(entry, run % settings, run / settings, options);
      counts[run] = run_baseline(entry, instance, threshold_of(entry, run % settings)).iterations;
    });
  }
  std::vector<TableRow> rows(chosen.size());
  share_out(static_cast<int>(chosen.size()), options, [&](int index) {
    const Entry& entry = chosen[index];
    const Scheme scheme = scheme_of(entry, options);
    TableRow& row = rows[index] = {entry.equation.table,
                                   std::string(entry.model),
                                   std::string(entry.recipe),
                                   entry.equation.a,
                                   entry.recipe.empty() ? none : scheme.theta,
                                   entry.levels == 0 ? "jacobi" : "multigrid" + std::to_string(entry.levels)};
    row.paper_layers = entry.paper;
    const auto [layers, ops] = costs_of(entry, scheme);
    for (int run = 0; run < runs; ++run) {
      const int setting = run % settings;
      const Instance::Run own =
          instance_of(entry, setting, run / settings, options).run(scheme, threshold_of(entry, setting));
      const double share = own.iterations / baselines.at({entry.equation.a, entry.levels})[run] / options.instances;
      row.layers[setting] += layers * share;
      row.ops[setting] += ops * share;
      row.iterations += own.iterations / runs;
      row.seconds += own.seconds / runs;
    }
  });
  return rows;
}

std::vector<Curve> layers_against_theta(const ReproduceOptions& options) {
  std::vector<Entry> chosen;
  for (int tenths = 1; tenths <= 10; ++tenths) {
    chosen.push_back({{}, "conv2", "paper", tenths / 10.0, 0});
    chosen.push_back({{}, "unet3", "paper", tenths / 10.0, 3});
  }
  std::vector<Curve> curves{{"conv2", {}, {}}, {"unet3", {}, {}}};
  for (const TableRow& row : measure(chosen, 1, options)) {
    Curve& curve = curves[row.model == "conv2" ? 0 : 1];
    curve.x.push_back(row.theta);
    curve.y.push_back(row.layers[0]);
  }
  return curves;
}

std::vector<Curve> errors_against_iterations(const ReproduceOptions& options) {
  const std::vector<std::pair<std::string, Entry>> chosen{{"jacobi", {{}, "jacobi", "", none, 0}},
                                                          {"conv2, theta 1", {{}, "conv2", "paper", 1, 0}},
                                                          {"conv2, theta 0.8", {{}, "conv2", "paper", 0.8, 0}},
                                                          {"conv2, rate recipe", {{}, "conv2", "rate", none, 0}},
                                                          {"sor", {{}, "sor", "", none, 0}},
                                                          {"learned cycle", {{}, "cycle", "rate", none, 0}}};
  std::vector<Curve> curves(chosen.size());
  share_out(static_cast<int>(chosen.size()), options, [&](int index) {
    const auto& [name, entry] = chosen[index];
    std::vector<double> errors = instance_of(entry, 0, 0, options).run(scheme_of(entry, options), 0.005).errors;
    std::vector<double> steps(errors.size());
    std::ranges::iota(steps, 0);
    curves[index] = {name, std::move(steps), std::move(errors)};
  });
  return curves;
}

}  // namespace

std::vector<TableRow> reproduce_table(int table, const ReproduceOptions& options) {
  if (table < 1 || table > 3) throw std::invalid_argument("table is " + std::to_string(table) + "; use 1, 2 or 3");
  return measure(entries_of(table), 4, options);
}

std::vector<Curve> reproduce_curves(int figure, const ReproduceOptions& options) {
  if (figure != 1 && figure != 2) throw std::invalid_argument("figure is " + std::to_string(figure) + "; use 1 or 2");
  return figure == 1 ? layers_against_theta(options) : errors_against_iterations(options);
}

std::vector<Result> reproduce_settings(const ReproduceOptions& options) {
  std::vector<Result> answers;
  for (int setting = 0; setting < std::ssize(setting_names); ++setting) {
    const Instance instance = instance_of({{}, "", "", none, 3}, setting, 0, options);
    const Buffer<double>& u = instance.answer().values;
    Result& answer = answers.emplace_back();
    answer.shape = {257, 257};
    answer.u.assign(u.data(), u.data() + u.size());
  }
  return answers;
}

}  // namespace multirung
