// The ranks that mpirun or srun has started with the same arguments.
#pragma once

#include <multirung/block.hpp>
#include <span>

namespace multirung::cli {

/// MPI runs for as long as it lives. A program that no launcher started never touches MPI.
class JobRanks {
 public:
  explicit JobRanks(std::span<char*> arguments);
  JobRanks(const JobRanks&) = delete;
  JobRanks& operator=(const JobRanks&) = delete;
  ~JobRanks();

  /// Ranks that were given different arguments or folders work alone.
  [[nodiscard]] const Communicator& all() const { return all_; }

 private:
  Communicator all_;
  bool has_started_ = false;
};

}  // namespace multirung::cli
