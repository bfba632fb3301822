// Reads a problem, steps it through time, reports, and writes its last state.
#pragma once

#include "cli/solve_job.hpp"
#include "io/checkpoint.hpp"
#include "io/series.hpp"

namespace multirung::cli {

class HeatJob {
 public:
  /// Its options apply too.
  explicit HeatJob(const SolveJob& common) : common_(common) {}

  std::vector<Option> options();

  void run(const std::filesystem::path& problem, Context& context) const;

 private:
  [[nodiscard]] std::optional<io::Checkpoint> checkpoint_to_resume(const io::Series& series,
                                                                   const io::Case& loaded) const;

  const SolveJob& common_;
  std::optional<double> dt_;
  std::optional<double> end_;
  std::optional<double> every_;
  std::optional<std::string> scheme_;
  bool resume_ = false;
  bool restart_ = false;
};

}  // namespace multirung::cli
