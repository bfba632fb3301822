// multirung reproduce
#include <fmt/ranges.h>

#include <multirung/learning.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/command.hpp"
#include "cli/slides_table.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "io/solution.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> equations{"Poisson", "Helmholtz", "heat"};

std::string figure(double value, std::string_view format = "{:.3f}") {
  return std::isnan(value) ? "" : std::isinf(value) ? "div" : fmt::format(fmt::runtime(format), value);
}

/// In Markdown.
std::string table_text(int table, const std::vector<TableRow>& rows) {
  std::string text = fmt::format(
      "Table {} ({}): layers/ops over the baseline's, and in brackets the paper's layers\n\n"
      "| model | {} | theta | baseline | {} | iterations | ms |\n| --- | --- | --: | --- | --- | --- | --- | --- | --: "
      "| --: |\n",
      table, equations[table - 1], table == 1 ? "recipe" : "a", fmt::join(setting_names, " | "));
  for (const TableRow& row : rows) {
    text += fmt::format("| {:<9} | {:<5} | {:>4} | {:<10} |", row.model,
                        table == 1 ? row.recipe : std::to_string(row.a), figure(row.theta, "{:.2f}"), row.baseline);
    for (std::size_t i = 0; i < setting_names.size(); ++i) {
      const std::string own = figure(row.layers[i]) + figure(std::isinf(row.ops[i]) ? NAN : row.ops[i], "/{:.3f}");
      text += fmt::format(" {:<11} {:<7} |", own, figure(row.paper_layers[i], "({:.3f})"));
    }
    text += fmt::format(" {:>6} | {:>6} |\n", figure(row.iterations, "{:.1f}"), figure(1e3 * row.seconds, "{:.2f}"));
  }
  return text + " \n";
}

Json to_json(const TableRow& row) {
  return {{"table", row.table},
          {"model", row.model},
          {"recipe", row.recipe},
          {"a", row.a},
          {"theta", row.theta},
          {"baseline", row.baseline},
          {"layers", row.layers},
          {"ops", row.ops},
          {"paper_layers", row.paper_layers},
          {"iterations", row.iterations},
          {"seconds", row.seconds}};
}

std::string curves_csv(std::string_view header, const std::vector<Curve>& curves) {
  std::string text = fmt::format("{}\n", header);
  for (const Curve& curve : curves) {
    for (std::size_t i = 0; i < curve.x.size(); ++i)
      text += fmt::format("\"{}\",{},{:.6g}\n", curve.name, curve.x[i], curve.y[i]);
  }
  return text;
}

bool is_of_slides(std::string_view name) {
  return std::count(slides::table_names.begin(), slides::table_names.end(), name) > 0;
}

std::string table_choices() {
  return fmt::format("1, 2 or 3 of the paper, slides, or one of theirs: {}", fmt::join(slides::table_names, ", "));
}

/// From lists with commas, in which "slides" stands for all of theirs.
std::vector<std::string> chosen_tables(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists) {
    std::istringstream words(list + ',');
    for (std::string name; std::getline(words, name, ',');) {
      if (name == "slides") {
        names.insert(names.end(), slides::table_names.begin(), slides::table_names.end());
      } else if (name == "1" || name == "2" || name == "3" || is_of_slides(name)) {
        names.push_back(name);
      } else {
        io::refuse("--table is '{}'; use {}", name, table_choices());
      }
    }
  }
  return names;
}

class Reproduce : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "reproduce"; }
  [[nodiscard]] std::string summary() const override {
    return "Measure the tables of Xu's slides, and those of the paper on the unfixed-bias iterator";
  }

  std::vector<Option> options() override {
    return {{"--table", "NAME", table_choices() + "; may be repeated (default: all, unless only figures are asked for)",
             &tables_},
            {"--full", "", "Also the largest sizes in the slides' tables, which take minutes", &full_},
            {"--figures", "FOLDER", "Write the data of Figures 1 to 3 there", &folder_},
            {"--instances", "N", "Of each setting (default: 8)", &instances_},
            {"--seed", "N", "Of the instances and the training (default: 1)", &seed_}};
  }

  void run(Context& context) override {
    Console& console = context.console;
    ReproduceOptions options{.threads = context.threads.value_or(0), .monitor = [&](int done, int all) {
                               console.progress(fmt::format("{} of {} done", done, all));
                             }};
    options.instances = instances_.value_or(options.instances);
    options.seed = seed_.value_or(1);
    if (tables_.empty() && !folder_) tables_ = {"slides", "1", "2", "3"};
    const std::vector<std::string> names = chosen_tables(tables_);
    if (folder_) {
      fs::create_directories(*folder_);
      io::check_writable(fs::path(*folder_) / "figure1.csv");
    }

    console.json() = {{"settings", setting_names}, {"rows", Json::array()}, {"outputs", Json::array()}};
    for (const std::string& name : names) {
      if (is_of_slides(name)) {
        report_slides_table(name, slides::reproduce_table(name, {full_, options.threads, console.monitor()}), console);
        continue;
      }
      const std::vector<TableRow> rows = reproduce_table(std::stoi(name), options);
      console.say(table_text(std::stoi(name), rows));
      for (const TableRow& row : rows) console.json()["rows"].push_back(to_json(row));
    }
    if (folder_) write_figures(options, console);
  }

 private:
  void write_figures(const ReproduceOptions& options, Console& console) const {
    const auto write = [&](const std::string& name, const auto& to) {
      const fs::path path = fs::path(*folder_) / name;
      to(path);
      console.say("wrote " + path.string());
      console.json()["outputs"].push_back(path.string());
    };
    for (const int number : {1, 2}) {
      const std::string text =
          curves_csv(number == 1 ? "model,theta,layers" : "model,iteration,error", reproduce_curves(number, options));
      write(fmt::format("figure{}.csv", number), [&](const fs::path& path) { io::write_file(path, {text}); });
    }
    const std::vector<Result> answers = reproduce_settings(options);
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const Problem grid{.shape = answers[i].shape};
      write(fmt::format("figure3-{}.npy", setting_names[i]),
            [&](const fs::path& path) { io::write_solution(path, {grid, answers[i].u}); });
    }
  }

  std::vector<std::string> tables_;
  bool full_ = false;
  std::optional<std::string> folder_;
  std::optional<int> instances_;
  std::optional<int> seed_;
};

}  // namespace

std::unique_ptr<Command> reproduce_command() { return std::make_unique<Reproduce>(); }

}  // namespace multirung::cli
