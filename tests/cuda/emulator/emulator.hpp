// What a test can set and see of the emulated GPUs.
#pragma once

#include <cstddef>

namespace emulator {

struct Machine {
  int driver = 13000;
  int gpus = 2;
  std::size_t memory = std::size_t{8} << 30;
  bool has_code_for_gpu = true;
  /// Whether the last block of a launch runs first. That changes nothing, unless threads race.
  bool runs_backwards = false;
};

/// What the host has asked for.
struct Tally {
  /// Of kernels and of whole graphs.
  long launches = 0;
  long allocations = 0;
  std::size_t bytes_to_device = 0;
  std::size_t bytes_to_host = 0;
};

extern Machine machine;
extern Tally tally;

std::size_t bytes_in_use();

}  // namespace emulator
