// multirung federate fit
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "cli/program.hpp"
#include "cli/table.hpp"
#include "io/bytes.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "io/site_file.hpp"

namespace multirung::cli {
namespace {

Json fields_of(const federated::Step& step) {
  return {{"rounds", step.rounds},
          {"bytes", step.bytes},
          {"objective", step.objective},
          {"certificate", step.certificate},
          {"seconds", step.seconds}};
}

Json history_of(const federated::Result& result) {
  Json rows = Json::array();
  for (const federated::Step& step : result.history) rows.push_back(fields_of(step));
  return rows;
}

/// The model and its history. They are also written as the run goes, since a rank that is killed takes all with it.
/// A converged model is replaced only by another, so until then they go beside it.
class FitFiles {
 public:
  FitFiles(const std::string& model, const std::optional<std::string>& history, const std::vector<std::string>& data)
      : final_{model, history.value_or(model + ".history.csv")}, interim_(final_) {
    const auto place = [](const std::string& name) { return weakly_canonical(std::filesystem::absolute(name)); };
    if (place(final_.model) == place(final_.history)) {
      io::refuse("the model and its history are both {}; choose another name", model);
    }
    const std::vector<std::filesystem::path> inputs(data.begin(), data.end());
    final_.check(inputs);
    if (holds_converged_model(model)) {
      interim_ = {model + ".unfinished", model + ".unfinished.history.csv"};
      interim_.check(inputs);
    }
  }

  struct Names {
    void check(std::span<const std::filesystem::path> inputs) const {
      io::check_replaceable(model, inputs, "a federated model", federated::LinearModel::has_signature);
      io::check_replaceable(history, inputs, "a history",
                            [](std::string_view text) { return text.starts_with("rounds,"); });
    }

    std::string model;
    std::string history;
  };

  [[nodiscard]] const Names& names_for(const federated::Result& result) const {
    return result.model.converged ? final_ : interim_;
  }

  void write(const federated::Result& result) {
    const auto began = Clock::now();
    const Names& names = names_for(result);
    io::write_file(names.model, {result.model.text()});
    io::write_file(names.history, {to_csv(history_of(result))});
    if (names.model != interim_.model) {
      for (const std::string& name : {interim_.model, interim_.history}) std::filesystem::remove(name);
    }
    due_ = Clock::now() + std::max<Clock::duration>(interval, 50 * (Clock::now() - began));
  }

  void write_if_due(const federated::Result& result) {
    if (Clock::now() >= due_) write(result);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds interval{500};

  static bool holds_converged_model(const std::filesystem::path& path) {
    if (!is_regular_file(path) || file_size(path) == 0) return false;
    try {
      return federated::LinearModel::parse(io::map_file(path, false).text()).converged;
    } catch (const std::invalid_argument&) {
      return true;  // It may be of a later version.
    }
  }

  Names final_;
  Names interim_;
  Clock::time_point due_ = Clock::now() + interval;
};

class FederateFit : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "fit"; }
  [[nodiscard]] std::string summary() const override { return "Fit a model, with a client for each file"; }
  [[nodiscard]] bool can_share() const override { return true; }

  std::vector<Option> options() override {
    return {
        {"data", "FILE", "LIBSVM or CSV files: one for each client, or one to split", &data_},
        {"-o,--output", "FILE", "For the model", &output_},
        {"--history", "FILE", "For a CSV line on each iterate (default: the model's name and .history.csv)", &history_},
        {"--loss", "NAME", "squares, logistic, softmax or hinge (default: logistic, or softmax past 2 classes)",
         &loss_},
        {"--l2", "X", "The objective is the mean loss plus (l2/2)|theta|^2 (default: 1e-3)", &l2_},
        {"--no-intercept", "", "Fit none; one that is fitted is not penalised", &no_intercept_},
        {"--equal-weights", "", "Weight each client alike, and not by its rows", &equal_weights_},
        {"--label-column", "NAME",
         "first, last or a heading (default: one headed 'label', 'target' or 'y'; or for classes the last)",
         &label_column_},
        {"--clients", "N", "Split one file among so many", &clients_},
        {"--split", "HOW", "even deals the rows in turn (default), and label sorts them first", &split_},
        {"--method", "NAME", "dualfl (default), dualfl-published, scaffnew, scaffold, fedavg, gd, sgd, psc or ssc",
         &method_},
        {"--tol", "X", "For the certificate (default: 1e-7, or 1e-5 for the hinge)", &tol_},
        {"--max-rounds", "N", "Default: 10000 for dualfl and sgd, and else 1000000", &max_rounds_},
        {"--step", "X", "Of the gradient methods (default: 1/L), or tau of psc", &step_},
        {"--local-steps", "N", "In a round of fedavg or scaffold (default: 10)", &local_steps_},
        {"--blocks", "N", "Subspaces of psc or ssc (default: 4)", &blocks_},
        {"--seed", "N", "For scaffnew and sgd (default: 0)", &seed_}};
  }

  void run(Context& context) override {
    Console& console = context.console;
    if (data_.empty()) io::refuse("name the data: a file for each client, or one file with --clients");
    std::optional<FitFiles> files;
    if (output_ && context.ranks.rank() == 0) files.emplace(*output_, history_, data_);
    if (history_ && !output_) io::refuse("--history needs --output; without it, --json has the history");
    const std::vector<federated::Site> sites = read_own_sites(context);

    std::optional<HeldSignals> held;
    federated::Options options = chosen_options(context);
    options.monitor = [&](const federated::Result& at) {
      console.progress(
          fmt::format("round {}, objective {:.8g}, certificate {:.1e}", at.rounds, at.objective, at.certificate));
      if (!files) return;
      if (!held) held.emplace();
      if (!at.is_worse_than_start()) HeldSignals::has_one() ? files->write(at) : files->write_if_due(at);
      HeldSignals::deliver();
    };
    try {
      finish(federated::fit(sites, {loss_.value_or(""), !no_intercept_, equal_weights_}, options), files, console);
    } catch (const federated::Unfinished& error) {
      if (error.result().history.empty()) files.reset();
      finish(error.result(), files, console);
      throw Failure(
          Status::not_converged,
          error.what() + (files ? fmt::format(". Its model is in {}", files->names_for(error.result()).model) : ""));
    }
  }

 private:
  [[nodiscard]] federated::Options chosen_options(const Context& context) const {
    const federated::Options usual;
    return {.method = method_.value_or(usual.method),
            .l2 = l2_.value_or(usual.l2),
            .tol = tol_,
            .max_rounds = max_rounds_,
            .step = step_,
            .local_steps = local_steps_.value_or(usual.local_steps),
            .blocks = blocks_.value_or(usual.blocks),
            .seed = static_cast<std::uint64_t>(seed_.value_or(0)),
            .threads = context.threads.value_or(0),
            .ranks = context.ranks};
  }

  /// Each rank has a run of the clients, and opens no other's file.
  [[nodiscard]] std::vector<federated::Site> read_own_sites(Context& context) const {
    const auto own_part = [&]<class T>(const std::vector<T>& all) {
      const auto start = [&](Index rank) { return all.begin() + std::ssize(all) * rank / context.ranks.size(); };
      return std::vector<T>(start(context.ranks.rank()), start(context.ranks.rank() + 1));
    };
    const auto read = [&](const std::string& path) {
      using enum io::SiteOptions::Labels;
      context.console.progress("reading " + path);
      return io::read_site(path, {loss_ == "squares" ? values : classes, label_column_.value_or("")});
    };
    if (data_.size() == 1 && (clients_ || split_ || context.ranks.size() > 1)) {
      const federated::Site whole = read(data_[0]);
      const Index usual =
          split_ == "label" && !whole.classes.empty() ? std::ssize(whole.classes) : context.ranks.size();
      return own_part(federated::split(whole, clients_.value_or(usual), split_.value_or("even")));
    }
    if (split_ || clients_.value_or(std::ssize(data_)) != std::ssize(data_)) {
      io::refuse("each of the {} files is a client; --clients and --split are for one file", data_.size());
    }
    std::set<std::filesystem::path> seen;
    for (const std::string& path : data_) {
      if (!seen.insert(std::filesystem::absolute(path).lexically_normal()).second)
        io::refuse("{} is given twice", path);
    }
    std::vector<federated::Site> sites;
    for (const std::string& path : own_part(data_)) sites.push_back(read(path));
    return sites;
  }

  void finish(const federated::Result& result, std::optional<FitFiles>& files, Console& console) const {
    const federated::LinearModel& model = result.model;
    Json outputs = Json::array();
    if (files) {
      files->write(result);
      outputs = {files->names_for(result).model, files->names_for(result).history};
    }
    console.json() = {{"reason", result.reason},   {"method", method_.value_or(federated::Options().method)},
                      {"loss", model.loss},        {"l2", model.l2},
                      {"clients", result.clients}, {"features", model.features},
                      {"classes", model.classes},  {"label_column", model.label_column}};
    console.json().update(fields_of(result));
    if (console.wants_json()) {
      console.json().update({{"smoothness", result.smoothness ? Json(*result.smoothness) : Json()},
                             {"theta", model.theta},
                             {"history", history_of(result)},
                             {"outputs", outputs}});
    }
    std::string facts = fmt::format("loss {}, features {}, clients {}", model.loss, model.features, result.clients);
    if (!model.label_column.empty()) facts += fmt::format(", label column {}", model.label_column);
    if (!model.classes.empty()) facts += fmt::format(", classes {}", fmt::join(model.classes, ", "));
    console.say(fmt::format("{}\n{} after {} rounds and {} bytes: objective {:.10g}, certificate {:.1e}", facts,
                            result.reason, result.rounds, result.bytes, result.objective, result.certificate));
    console.say(files ? "wrote " + files->names_for(result).model : "no model was written; see --output");
  }

  std::vector<std::string> data_;
  std::optional<std::string> output_, history_, loss_, label_column_, split_, method_;
  std::optional<double> l2_, tol_, step_;
  std::optional<int> clients_, max_rounds_, local_steps_, blocks_, seed_;
  bool no_intercept_ = false;
  bool equal_weights_ = false;
};

}  // namespace

std::unique_ptr<Command> federate_fit_command() { return std::make_unique<FederateFit>(); }

}  // namespace multirung::cli
