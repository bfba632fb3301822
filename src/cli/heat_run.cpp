#include "cli/heat_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/ranks/ranks.hpp"
#include "io/refuse.hpp"
#include "physics/clock.hpp"

namespace multirung::cli {
namespace {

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
      positive("every", transient.every.value_or(dt * std::max(1.0, std::ceil(length / dt / 100 - 1e-3))));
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
  // An earlier run's files stay until this one has taken a step.
  std::vector<double> initial;
  if (state_.frames.empty()) initial.assign(heat_.u().begin(), heat_.u().end());
  while (state_.time < end_ - margin()) {
    // A step ends at each knot, so that none can pass over a short pulse.
    const auto knot = std::ranges::upper_bound(knots, state_.time);
    const double frame = next_frame();
    const HeatStep step = heat_.step(forcing, knot != knots.end() && *knot < frame + margin() ? *knot : frame);
    if (state_.frames.empty()) {
      loaded_.part.on_first([&] { series_.remove(); });
      write_frame(std::exchange(initial, {}));
    }
    state_.time = step.time;
    ++state_.steps;
    state_.iterations += step.iterations;
    state_.damped_steps += step.damped ? 1 : 0;
    if (step.time >= frame - margin()) write_frame(heat_.u());
    // As often as takes a twentieth of the time.
    state_.is_finished = false;
    if (Ranks(loaded_.part.ranks()).any(since_saving_.seconds() >= 20 * saving_seconds_)) save();
    on_step();
  }
  state_.is_finished = true;
  save();
}

double HeatRun::margin() const {
  const double start = loaded_.transient.start;
  return 2 * slack_at(std::max(std::abs(start), std::abs(state_.time) + std::min(dt_, end_ - start)),
                      std::min({dt_, every_, end_ - start}));
}

double HeatRun::next_frame() const {
  const double start = loaded_.transient.start;
  const double frame = start + every_ * (std::floor((state_.time - start + 2 * margin()) / every_) + 1);
  return frame < end_ - margin() ? frame : end_;
}

void HeatRun::write_frame(std::span<const double> u) {
  series_.write_frame(state_.frames.size(), {loaded_.problem, u, "u", loaded_.part});
  state_.frames.push_back(state_.time);
}

void HeatRun::save() {
  const Stopwatch stopwatch;
  loaded_.part.on_first([&] { series_.write_index(state_.frames); });
  io::write_checkpoint(series_.checkpoint_path(), state_, {heat_.u().data(), heat_.shape()}, loaded_.part);
  saving_seconds_ = stopwatch.seconds();
  since_saving_ = {};
}

}  // namespace multirung::cli
