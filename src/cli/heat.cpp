// multirung heat
#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/ranks/ranks.hpp"
#include "cli/heat_job.hpp"
#include "cli/heat_run.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;

/// Takes the series out of the outputs, if it is among them.
fs::path series_path(io::Case& loaded, const fs::path& problem) {
  const auto is_state = [](const fs::path& path) { return io::extension_of(path) != ".pvd"; };
  const auto series = std::ranges::stable_partition(loaded.outputs, is_state).begin();
  if (series == loaded.outputs.end())
    return loaded.transient.series.value_or(fs::path(problem).replace_extension(".pvd"));
  if (series + 1 != loaded.outputs.end()) io::refuse("there are several .pvd outputs; name one");
  fs::path path = *series;
  loaded.outputs.pop_back();
  return path;
}

void report(const HeatRun& run, const io::Series& series, double seconds, Console& console) {
  const io::RunState& state = run.state();
  console.say(
      fmt::format("reached time {:.13g} after {} steps, {} of them damped\n  iterations      {}\n  heat content    "
                  "{:.9g}\n  time            {:.2f} s",
                  state.time, state.steps, state.damped_steps, state.iterations, run.heat().content(), seconds));
  console.say(fmt::format("wrote {} ({} frames) and {}", series.path().string(), state.frames.size(),
                          series.checkpoint_path().string()));
  console.json().update(Json{{"time", state.time},
                             {"steps", state.steps},
                             {"damped_steps", state.damped_steps},
                             {"iterations", state.iterations},
                             {"content", run.heat().content()},
                             {"seconds", seconds},
                             {"series", series.path().string()},
                             {"frames", state.frames.size()},
                             {"checkpoint", series.checkpoint_path().string()}});
}

class HeatCommand : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "heat"; }
  [[nodiscard]] std::string summary() const override {
    return "Step a problem through time, and write a series for ParaView";
  }

  [[nodiscard]] bool can_share() const override { return true; }

  std::vector<Option> options() override {
    return common_.common_options(
        std::vector<Option>{{"problem", "FILE", "A .toml problem file or a .npz archive", &problem_}} + job_.options(),
        "Write the series as .pvd, or the last state as .npy, .tif, .vti or .png");
  }

  void run(Context& context) override { job_.run(problem_, context); }

 private:
  std::string problem_;
  SolveJob common_;
  HeatJob job_{common_};
};

}  // namespace

std::vector<Option> HeatJob::options() {
  return {{"--dt", "X", "The length of a step", &dt_},
          {"--end", "X", "The time at which to stop", &end_},
          {"--every", "X", "The time between frames (default: enough for 100)", &every_},
          {"--scheme", "NAME", "sdirk2 (default) or backward-euler", &scheme_},
          {"--resume", "", "Go on from the checkpoint, if there is one", &resume_},
          {"--restart", "", "Start again, although an unfinished run has left a checkpoint", &restart_}};
}

std::optional<io::Checkpoint> HeatJob::checkpoint_to_resume(const io::Series& series, const io::Case& loaded) const {
  if (resume_ && restart_) io::refuse("give --resume or --restart, not both");
  const fs::path path = series.checkpoint_path();
  io::check_writable(path, loaded.inputs);
  if (restart_ || !Ranks(loaded.part.ranks()).any(exists(path))) return std::nullopt;
  return io::within(path.string() + " (--restart would replace it)", [&]() -> std::optional<io::Checkpoint> {
    // Its shape is not yet known to be the grid's.
    io::Part part(loaded.part.ranks());
    io::Checkpoint found = io::decode_checkpoint(io::map_file(path, !part.is_shared()), part.cells());
    const io::RunState& state = found.state;
    if (!resume_ && state.is_finished) return std::nullopt;
    if (state.fingerprint != io::fingerprint(loaded))
      io::refuse("it is from a run of another problem, or of this one before it was changed");
    if (!resume_) io::refuse("it holds an unfinished run at time {:.13g}; pass --resume to go on", state.time);
    for (std::size_t frame = 0; frame < state.frames.size(); ++frame) {
      if (!exists(series.frame_path(frame))) io::refuse("its frame {} is missing", series.frame_path(frame).string());
    }
    return found;
  });
}

void HeatJob::run(const fs::path& problem, Context& context) const {
  Console& console = context.console;
  io::Case loaded = common_.load(problem, context);
  io::Transient& transient = loaded.transient;
  if (dt_) transient.dt = dt_;
  if (end_) transient.end = end_;
  if (every_) transient.every = every_;
  transient.scheme = scheme_.value_or(transient.scheme);
  if (loaded.sources.guess) io::refuse("a guess is for a steady solve; the state at the start is named 'initial'");
  loaded.options.monitor = {};
  const io::Series series(series_path(loaded, problem));
  common_.announce(loaded, console);
  const std::optional<io::Checkpoint> from = checkpoint_to_resume(series, loaded);
  console.json()["resumed_from"] = from ? Json(from->state.time) : Json();
  if (from) console.say(fmt::format("resuming from time {:.13g}", from->state.time));

  const Stopwatch stopwatch;
  HeatRun run(loaded, series, from);
  run.run([&] {
    console.progress(fmt::format("time {:.13g} of {:.13g}, step {}", run.state().time, transient.end.value_or(0),
                                 run.state().steps));
  });
  report(run, series, stopwatch.seconds(), console);
  common_.finish(loaded, run.heat().u(), [&] { return run.heat().flux(); }, console);
}

std::unique_ptr<Command> heat_command() { return std::make_unique<HeatCommand>(); }

}  // namespace multirung::cli
