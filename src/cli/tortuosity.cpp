// multirung tortuosity
#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/field_files.hpp"
#include "cli/scan.hpp"
#include "cli/slice_options.hpp"
#include "cli/table.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

Json numbers_of(const Transport& flow) {
  return {{"axis", flow.axis},
          {"tau", flow.tau},
          {"d_eff", flow.d_eff},
          {"formation_factor", flow.formation_factor},
          {"fraction", flow.fraction},
          {"through_fraction", flow.through_fraction},
          {"percolates", flow.percolates},
          {"flux_mismatch", flow.flux_mismatch}};
}

Json numbers_of(const Tensor& tensor) {
  Json matrix;
  for (int a = 0; a < tensor.shape.rank(); ++a) {
    for (int b = 0; b < tensor.shape.rank(); ++b) matrix[a][b] = tensor.d_eff[a][b];
  }
  return {{"d_eff", matrix}, {"fraction", tensor.fraction}};
}

template <class Measured>
Json row_of(const std::string& file, const Scan& scan, const Measured& result) {
  Json row{{"file", file}};
  row.update(numbers_of(result));
  row.update({{"error_estimate", result.error_estimate},
              {"iterations", result.iterations},
              {"seconds", result.seconds},
              {"shape", io::Extents(scan.shape().begin(), scan.shape().end())},
              {"labels", scan.fractions(result)}});
  return row;
}

/// Nothing stands for all axes.
std::optional<int> parse_axis(const std::string& text) {
  if (text == "all") return std::nullopt;
  for (int axis = -Shape::max_rank; axis < Shape::max_rank; ++axis) {
    if (text == std::to_string(axis)) return axis;
  }
  io::refuse("--axis is '{}'; use 0, 1, 2 or all, or count back from -1", text);
}

/// In "--spacing 1 1 2", the parser takes the last two for files.
void refuse_stray_number(const std::string& file) {
  if (file.find_first_not_of("0123456789.e+-=") != std::string::npos || std::filesystem::exists(file)) return;
  io::refuse("there is no file '{}'; if it belongs to an option, list its values with commas, as in 1,1,2", file);
}

class Tortuosity : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "tortuosity"; }
  [[nodiscard]] std::string summary() const override {
    return "Find the tortuosity or effective conductivity of scans";
  }

  [[nodiscard]] bool can_share() const override { return true; }

  std::vector<Option> options() override {
    const std::vector<Option> own{
        {"files", "FILE", "TIFF, PNG, .npy, .npz or raw files, or folders of slices", &files_},
        {"--axis", "AXIS", "The array axis of the flow, or all (default: 0)", &axis_},
        {"--spacing", "H[,H,H]", "The size of a voxel, for all axes or for each (default: 1)", &options_.spacing},
        {"--sides", "WORD", "insulated (default) or periodic, on the sides along the flow", &sides_},
        {"--tensor", "", "Find the whole tensor, by periodic homogenisation", &wants_tensor_},
        {"--tol", "X", fmt::format("Bound on the result's relative error (default: {})", options_.tol), &tol_},
        {"--max-iterations", "N", fmt::format("Give up after these (default: {})", options_.max_iterations),
         &max_iterations_},
        {"--model", "NAME", "The cycle's weights: a model file, or classical (default: the learned ones)", &model_},
        {"--device", "NAME", "Where to solve: cpu, cuda or cuda:N (default: cpu)", &device_},
        {"--csv", "", "Print the table as CSV", &wants_csv_},
        {"-o,--output", "FILE", "Write the table as .csv or .json, or the potential as .npy, .tif, .vti or .png",
         &outputs_},
        {"--flux", "FILE", "Write the flux's magnitude likewise, or each {component} if the name holds that", &flux_}};
    return scan_.options() + own + slice_.options("the first across the flow");
  }

  void run(Context& context) override {
    Console& console = context.console;
    const std::vector<std::string> tables = read_options(context);
    FieldFiles fields(outputs_, flux_, {files_.begin(), files_.end()});
    if (files_.size() > 1) fields.require_placeholder("{name}");
    if (axis_ == "all") fields.require_placeholder("{axis}");

    std::vector<Failure> failures;
    for (const std::string& file : files_) {
      try {
        context.ranks.together([&] { measure(file, fields, context); });
      } catch (const std::exception& error) {
        failures.push_back(Failure::of(error));
        rows_.push_back({{"file", file}, {"error", failures.back().what()}});
        if (files_.size() > 1) console.complain(failures.back().what());
      }
      // After each file, so that an interrupted run keeps its results. A run without any keeps an earlier table.
      if (rows_.size() > failures.size()) io::Part(context.ranks).on_first([&] { write_tables(tables); });
    }

    console.json() = as_json();
    if (const std::string table = wants_csv_ ? to_csv(rows_) : to_text_table(rows_); !table.empty()) console.say(table);
    for (const std::string& path : tables) {
      if (rows_.size() > failures.size()) say(console, "wrote " + path);
    }
    if (!failures.empty()) throw summarise(failures);
  }

 private:
  [[nodiscard]] Json as_json() const {
    return files_.size() > 1 || axis_ == "all" ? Json{{"results", rows_}} : rows_[0];
  }

  void write_tables(const std::vector<std::string>& paths) const {
    for (const std::string& path : paths) {
      io::write_file(path, {io::extension_of(path) == ".csv" ? to_csv(rows_) : to_text(as_json())});
    }
  }

  /// Takes the tables out of `outputs_`, and returns them.
  std::vector<std::string> read_options(Context& context) {
    if (files_.empty()) io::refuse("name a file or a folder of slices");
    std::ranges::for_each(files_, refuse_stray_number);
    if (wants_csv_ && context.console.wants_json()) io::refuse("give --csv or --json, not both");
    scan_.check();
    const auto is_field = [](const std::string& name) {
      return io::extension_of(name) != ".csv" && io::extension_of(name) != ".json";
    };
    std::vector<std::string> tables(std::from_range, std::ranges::stable_partition(outputs_, is_field));
    outputs_.resize(outputs_.size() - tables.size());
    for (const std::string& path : tables) io::check_writable(path);

    options_.fields = !outputs_.empty() || !flux_.empty();
    if (wants_tensor_ && (axis_ || sides_ || options_.fields)) {
      io::refuse("--tensor takes every axis and periodic sides, and has no fields to write");
    }
    if (axis_) options_.axis = parse_axis(*axis_).value_or(0);
    if (sides_) options_.sides = parse_lateral(*sides_);
    options_.tol = tol_.value_or(options_.tol);
    if (model_) options_.model = *model_;
    options_.max_iterations = max_iterations_.value_or(options_.max_iterations);
    options_.device = device_.value_or(options_.device);
    // A device that cannot be used is no fault of any file.
    if (device_) static_cast<void>(Solver({.shape = {1}}, {.device = *device_}));
    options_.threads = context.threads.value_or(0);
    options_.monitor = context.console.monitor();
    return tables;
  }

  void measure(const std::string& file, FieldFiles& fields, Context& context) {
    Console& console = context.console;
    const Scan scan(file, scan_, context.ranks);
    const auto measure_all = [&] {
      if (wants_tensor_) {
        const Tensor tensor = scan.tensor(options_);
        say(console, file + ": " + scan.describe(tensor));
        rows_.push_back(row_of(file, scan, tensor));
        return;
      }
      const int count = axis_ == "all" ? scan.shape().rank() : 1;
      for (int step = 0; step < count; ++step) measure_flow(file, scan, step, fields, console);
    };
    try {
      context.ranks.together(measure_all);
    } catch (const std::exception& error) {
      const Failure failure = Failure::of(error);
      throw Failure(failure.status, file + ": " + failure.what());
    }
  }

  void measure_flow(const std::string& file, const Scan& scan, int step, FieldFiles& fields, Console& console) {
    TransportOptions options = options_;
    options.axis += step;
    const int rank = scan.shape().rank();
    const int axis = options.axis < 0 ? options.axis + rank : options.axis;
    const io::Section section = slice_.section(scan.shape(), axis == 0 ? 1 : 0);
    const std::vector<FieldFiles::File> outputs = fields.claim(file, rank, axis);

    const Transport flow = scan.transport(options);
    if (step == 0) say(console, file + ": " + scan.describe(flow));
    if (!flow.percolates) {
      say(console, fmt::format("{}: does not percolate along axis {}", file, axis));
    } else if (files_.size() > 1) {
      say(console, fmt::format("{}: tau {:.7g} and d_eff {:.7g} along axis {}", file, flow.tau, flow.d_eff, axis));
    }
    Json row = row_of(file, scan, flow);
    if (scan_.holds_k) row["value"] = flow.d_eff;
    row["outputs"] = Json::array();
    for (const FieldFiles::File& output : outputs) {
      const std::optional<io::ColourRange> range = write_field(output, flow, scan.part(), options.spacing, section);
      say(console, file + ": wrote " + output.path.string() + (range ? " (" + to_string(*range) + ")" : ""));
      row["outputs"].push_back(output.path.string());
      if (range) row["picture_ranges"][output.path.string()] = {range->low, range->high};
    }
    rows_.push_back(std::move(row));
  }

  void say(Console& console, const std::string& news) const {
    if (!wants_csv_) console.say(news);
  }

  [[nodiscard]] Failure summarise(const std::vector<Failure>& failures) const {
    if (files_.size() == 1) return failures.front();
    Status worst = Status::done;
    for (const Failure& failure : failures) worst = std::max(worst, failure.status);
    return {worst, fmt::format("{} of {} files failed", failures.size(), files_.size())};
  }

  std::vector<std::string> files_;
  ScanOptions scan_;
  std::optional<std::string> axis_;
  std::optional<std::string> sides_;
  bool wants_tensor_ = false;
  std::optional<double> tol_;
  std::optional<int> max_iterations_;
  std::optional<std::string> model_;
  std::optional<std::string> device_;
  bool wants_csv_ = false;
  std::vector<std::string> outputs_;
  std::vector<std::string> flux_;
  SliceOptions slice_;
  TransportOptions options_;
  Json rows_ = Json::array();
};

}  // namespace

std::unique_ptr<Command> tortuosity_command() { return std::make_unique<Tortuosity>(); }

}  // namespace multirung::cli
