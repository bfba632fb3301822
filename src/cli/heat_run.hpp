// Steps a problem through time, and keeps its series and its checkpoint up to date.
#pragma once

#include <multirung/heat.hpp>

#include "io/checkpoint.hpp"
#include "io/series.hpp"
#include "iterate/profile.hpp"

namespace multirung::cli {

class HeatRun {
 public:
  /// `loaded` must have a dt and an end, and outlive the run.
  HeatRun(io::Case& loaded, io::Series series, const std::optional<io::Checkpoint>& from);

  /// Runs to the end. `on_step` is called after each step.
  void run(const std::function<void()>& on_step);

  [[nodiscard]] const Heat& heat() const { return heat_; }
  [[nodiscard]] const io::RunState& state() const { return state_; }

 private:
  [[nodiscard]] double next_frame() const;
  /// Times that differ by less are the same.
  [[nodiscard]] double margin() const;
  void write_frame(std::span<const double> u);
  void save();

  io::Case& loaded_;
  io::Series series_;
  double dt_;
  double end_;
  double every_;
  io::RunState state_;
  Heat heat_;
  Stopwatch since_saving_;
  double saving_seconds_ = 0;
};

}  // namespace multirung::cli
