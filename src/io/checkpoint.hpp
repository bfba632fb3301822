// All that a heat run needs to go on. The format is in docs/heat.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "io/case.hpp"

namespace multirung::io {

/// How far a run has come.
struct RunState {
  /// Of the problem that it belongs to.
  std::uint64_t fingerprint = 0;
  bool is_finished = false;
  double time = 0;
  Index steps = 0;
  Index iterations = 0;
  Index damped_steps = 0;
  /// The time of each frame that has been written.
  std::vector<double> frames{};
};

struct Checkpoint {
  RunState state;
  Array u;
};

/// It changes with any number that the equation or its start depends on, but not with the steps, the outputs or the
/// ranks.
std::uint64_t fingerprint(const Case& loaded);

void write_checkpoint(const std::filesystem::path& path, const RunState& state, const Field& u, const Part& part);

/// Refuses a damaged file, and one of another version.
Checkpoint decode_checkpoint(const Bytes& file, const Crop& crop = {});

}  // namespace multirung::io
