#include "cli/solve_job.hpp"

#include <nlohmann/json.hpp>

#include "io/read_array.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

void report_problem(const io::Case& loaded, Console& console) {
  const Shape& shape = loaded.part.whole();
  const int ranks = loaded.problem.block.communicator.size();
  console.say("grid " + to_string(shape) + (ranks > 1 ? fmt::format(", on {} ranks", ranks) : ""));
  if (loaded.part.is_shared()) console.json()["ranks"] = ranks;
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

void report_flux(const Flux& flux, Console& console) {
  constexpr std::size_t most_shown = 20;
  console.say("flow into the free cells");
  Json& json = console.json()["flux"] = {{"sides", flux.sides}, {"regions", Json::array()}};
  for (std::size_t axis = 0; axis < flux.sides.size(); ++axis) {
    console.say(fmt::format("  axis {}: {:.7g} at the low side, {:.7g} at the high", axis, flux.sides[axis][0],
                            flux.sides[axis][1]));
  }
  for (const FixedRegion& region : flux.regions) {
    const io::Extents place(region.first_cell.begin(), region.first_cell.end());
    json["regions"].push_back({{"first_cell", place}, {"cells", region.cells}, {"outflow", region.outflow}});
    if (json["regions"].size() > most_shown) continue;
    console.say(fmt::format("  the {} fixed cells at {}: {:.7g}", region.cells, io::to_string(place), region.outflow));
  }
  if (flux.regions.size() > most_shown)
    console.say(fmt::format("  and {} more regions, which --json lists", flux.regions.size() - most_shown));
}

void write_outputs(const io::Case& loaded, const io::Solution& solution, const io::Section& section, Console& console) {
  console.json()["outputs"] = Json::array();
  for (const std::filesystem::path& path : loaded.outputs) {
    const std::optional<io::ColourRange> range = io::write_solution(path, solution, section);
    console.say("wrote " + path.string() + (range ? " (u " + to_string(*range) + ")" : ""));
    console.json()["outputs"].push_back(path.string());
    if (range) console.json()["picture_range"] = {range->low, range->high};
  }
}

}  // namespace

std::vector<Option> SolveJob::common_options(std::vector<Option> first, const std::string& output_help) {
  const SolveOptions defaults;
  first.insert(first.end(),
               {{"-o,--output", "FILE", output_help + "; may be repeated", &outputs_},
                {"--flux", "", "Also report the flow through each side and fixed region", &flux_},
                {"--tol", "X", fmt::format("Bound on the relative residual (default: {})", defaults.tol), &tol_},
                {"--max-iterations", "N", "Give up after these (default: 1000 cycles)", &max_iterations_}});
  return first + method_.options("auto") + slice_.options("0");
}

std::vector<Option> SolveJob::options(std::vector<Option> first) {
  return common_options(std::move(first), "Write the answer as .npy, .tif, .vti or .png") +
         std::vector<Option>{
             {"--guess", "FILE", "Start from this array", &guess_},
             {"--imbalance", "WORD", "refuse (default) or remove a net source in a sealed region", &imbalance_},
             {"--profile", "", "Also print the levels, and the time of each operation on each", &profile_}};
}

io::Case SolveJob::load(const std::filesystem::path& problem, Context& context) const {
  io::Case loaded = io::read_case(problem, context.ranks);
  loaded.options.tol = tol_.value_or(loaded.options.tol);
  if (max_iterations_) loaded.options.max_iterations = max_iterations_;
  loaded.options.monitor = context.console.monitor();
  method_.override_file(loaded, context);
  if (imbalance_) loaded.options.imbalance = parse_imbalance(*imbalance_);
  if (!outputs_.empty()) loaded.outputs.assign(outputs_.begin(), outputs_.end());
  if (guess_) {
    loaded.sources.guess =
        io::within("--guess", [&] { return loaded.keep(io::read_array(*guess_, {.crop = loaded.part.cells()})); });
    loaded.inputs.emplace_back(*guess_);
  }
  return loaded;
}

void SolveJob::announce(const io::Case& loaded, Console& console) const {
  static_cast<void>(slice_.section(loaded.part.whole(), 0));
  for (const std::filesystem::path& output : loaded.outputs) io::check_output(output, loaded.inputs);
  report_problem(loaded, console);
}

void SolveJob::finish(const io::Case& loaded, std::span<const double> u, const std::function<Flux()>& flux,
                      Console& console) const {
  if (flux_) report_flux(flux(), console);
  write_outputs(loaded, {loaded.problem, u, "u", loaded.part}, slice_.section(loaded.part.whole(), 0), console);
}

void SolveJob::run(const std::filesystem::path& problem, Context& context) const {
  Console& console = context.console;
  io::Case loaded = load(problem, context);
  if (!loaded.transient.timeline.knots().empty()) {
    io::refuse("{}: some of its values vary in time, so it has no steady state; run it with multirung heat",
               problem.string());
  }
  announce(loaded, console);

  loaded.setup.updatable = false;
  const Solver solver(loaded.problem, loaded.setup);
  if (profile_)
    console.say("Solver on a grid of shape " + to_string(loaded.part.whole()) + "\n" + to_string(solver.levels()));
  const io::Buffer<double> u(solver.shape().count());
  console.report(solve(loaded, solver, u.span(), console, profile_), profile_);
  finish(loaded, u.span(), [&] { return solver.flux({u.data(), solver.shape()}); }, console);
  if (loaded.outputs.empty()) console.say("the answer was not saved; name a file with -o");
}

}  // namespace multirung::cli
