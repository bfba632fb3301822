#include "cli/solve_job.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "io/read_array.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

void report_problem(const io::Case& loaded, Console& console) {
  const Shape& shape = loaded.problem.shape;
  console.say("grid " + to_string(shape));
  console.json()["shape"] = io::Extents(shape.begin(), shape.end());
  if (loaded.materials.empty()) return;
  std::string shares;
  for (const io::MaterialShare& material : loaded.materials) {
    shares += fmt::format("{}{} ({:.3g}%)", shares.empty() ? "" : ", ", material.name, 100 * material.fraction);
    console.json()["materials"][material.name] = material.fraction;
  }
  console.say(fmt::format("  labels {}\n  materials {}", loaded.labels, shares));
}

Report solve(const io::Case& loaded, const Solver& solver, std::span<double> u, Console& console, bool with_profile) {
  try {
    return solver.solve_into(u, loaded.sources, loaded.options);
  } catch (const ConvergenceError& error) {
    console.report(error.result(), with_profile);
    throw;
  }
}

void write_outputs(const io::Case& loaded, const io::Solution& solution, const io::Section& section, Console& console) {
  console.json()["outputs"] = Json::array();
  if (loaded.outputs.empty()) console.say("the answer was not saved; name a file with -o");
  for (const std::filesystem::path& path : loaded.outputs) {
    const std::optional<io::ColourRange> range = io::write_solution(path, solution, section);
    console.say("wrote " + path.string() + (range ? " (u " + to_string(*range) + ")" : ""));
    console.json()["outputs"].push_back(path.string());
    if (range) console.json()["picture_range"] = {range->low, range->high};
  }
}

}  // namespace

std::vector<Option> SolveJob::options(std::vector<Option> first) {
  const SolveOptions defaults;
  first.insert(first.end(),
               {{"-o,--output", "FILE", "Write the answer as .npy, .tif, .vti or .png; may be repeated", &outputs_},
                {"--tol", "X", fmt::format("Bound on the relative residual (default: {})", defaults.tol), &tol_},
                {"--max-iterations", "N", "Give up after these (default: 1000 cycles)", &max_iterations_},
                {"--guess", "FILE", "Start from this array", &guess_},
                {"--imbalance", "WORD", "refuse (default) or remove a net source in a sealed region", &imbalance_},
                {"--profile", "", "Also print the levels, and the time of each operation on each", &profile_}});
  return first + method_.options("auto") + slice_.options("0");
}

void SolveJob::override_file(io::Case& loaded, Context& context) const {
  loaded.options.tol = tol_.value_or(loaded.options.tol);
  if (max_iterations_) loaded.options.max_iterations = max_iterations_;
  loaded.options.monitor = context.console.monitor();
  method_.override_file(loaded, context);
  if (imbalance_) loaded.options.imbalance = parse_imbalance(*imbalance_);
  if (!outputs_.empty()) loaded.outputs.assign(outputs_.begin(), outputs_.end());
  if (guess_) {
    loaded.sources.guess = io::within("--guess", [&] { return loaded.keep(io::read_array(*guess_)); });
    loaded.inputs.emplace_back(*guess_);
  }
}

void SolveJob::run(const std::filesystem::path& problem, Context& context) const {
  Console& console = context.console;
  io::Case loaded = io::read_case(problem);
  override_file(loaded, context);
  const io::Section shown = slice_.section(loaded.problem.shape, 0);
  for (const std::filesystem::path& output : loaded.outputs) io::check_output(output, loaded.inputs);
  report_problem(loaded, console);

  loaded.setup.updatable = false;
  const Solver solver(loaded.problem, loaded.setup);
  if (profile_) console.say((std::ostringstream() << solver).str());
  const io::Buffer<double> u(solver.shape().count());
  console.report(solve(loaded, solver, u.span(), console, profile_), profile_);
  write_outputs(loaded, {loaded.problem, u.span()}, shown, console);
}

}  // namespace multirung::cli
