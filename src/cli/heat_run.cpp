#include "cli/heat_run.hpp"

#include <algorithm>
#include <cmath>

#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

/// Times that differ by less than this share of a step are the same.
constexpr double slack = 1e-6;

double positive(std::string_view name, const std::optional<double>& given) {
  if (!given) io::refuse("{0} is missing; give it in the file's [time] table, or as --{0}", name);
  if (!(*given > 0 && std::isfinite(*given))) io::refuse("{} is {}; it must be positive and finite", name, *given);
  return *given;
}

double end_of(const io::Transient& transient, double now) {
  if (!transient.end) io::refuse("end is missing; give it in the file's [time] table, or as --end");
  const double end = *transient.end;
  if (!(end > transient.start && end >= now && std::isfinite(end)))
    io::refuse("end is {}; it must be finite and after the time {}", end, now);
  return end;
}

/// By default a whole number of steps that gives up to a hundred frames.
double frame_interval(const io::Transient& transient, double dt, double end) {
  constexpr double most_frames = 1e6;
  const double length = end - transient.start;
  const double every =
      positive("every", transient.every.value_or(dt * std::max(1.0, std::ceil(length / dt / 100 - slack))));
  if (length / every >= most_frames) io::refuse("every is {}, which passes the limit of a million frames", every);
  return every;
}

/// The fixed cells hold their values from the first frame on.
Heat start(const io::Case& loaded, double dt, const std::optional<io::Checkpoint>& from) {
  const io::Transient& transient = loaded.transient;
  HeatOptions options{dt,           transient.rho, transient.initial, transient.start, transient.scheme,
                      loaded.setup, loaded.options};
  if (from) {
    options.initial = from->u.field();
    options.time = from->state.time;
  } else {
    options.initial_value = loaded.sources.value;
  }
  return {loaded.problem, options};
}

}  // namespace

HeatRun::HeatRun(io::Case& loaded, io::Series series, const std::optional<io::Checkpoint>& from)
    : loaded_(loaded),
      series_(std::move(series)),
      dt_(positive("dt", loaded.transient.dt)),
      end_(end_of(loaded.transient, from ? from->state.time : loaded.transient.start)),
      every_(frame_interval(loaded.transient, dt_, end_)),
      state_(from ? from->state : io::RunState{.fingerprint = io::fingerprint(loaded), .time = loaded.transient.start}),
      heat_(start(loaded, dt_, from)) {}

void HeatRun::run(const std::function<void()>& on_step) {
  io::Timeline& timeline = loaded_.transient.timeline;
  const ForcingAt forcing = [&](double time) { return timeline.at(time, loaded_.problem.shape, loaded_.sources); };
  const std::vector<double> knots = timeline.knots();
  const double margin = slack * std::min({dt_, every_, end_ - loaded_.transient.start});
  if (state_.frames.empty()) {
    // An earlier run's checkpoint must not outlive the frames that it lists.
    std::filesystem::remove(series_.checkpoint_path());
    write_frame();
  }
  while (state_.time < end_ - margin) {
    // A step ends at each knot, so that none can pass over a short pulse.
    const auto knot = std::upper_bound(knots.begin(), knots.end(), state_.time + 1e-12 * std::abs(state_.time));
    const double frame = next_frame();
    const HeatStep step = heat_.step(forcing, knot != knots.end() && *knot < frame + margin ? *knot : frame);
    state_.time = step.time;
    ++state_.steps;
    state_.iterations += step.iterations;
    state_.damped_steps += step.damped ? 1 : 0;
    if (step.time >= frame - margin) write_frame();
    // As often as takes a twentieth of the time.
    state_.is_finished = false;
    if (since_saving_.seconds() >= 20 * saving_seconds_) save();
    on_step();
  }
  state_.is_finished = true;
  save();
}

double HeatRun::next_frame() const {
  const double start = loaded_.transient.start;
  const double frame = start + every_ * (std::floor((state_.time - start) / every_ + slack) + 1);
  return frame < end_ - slack * std::min(dt_, every_) ? frame : end_;
}

void HeatRun::write_frame() {
  series_.write_frame(state_.frames.size(), {loaded_.problem, heat_.u()});
  state_.frames.push_back(state_.time);
}

void HeatRun::save() {
  const Stopwatch stopwatch;
  series_.write_index(state_.frames);
  io::write_checkpoint(series_.checkpoint_path(), state_, {heat_.u().data(), heat_.shape()});
  saving_seconds_ = stopwatch.seconds();
  since_saving_ = {};
}

}  // namespace multirung::cli
