// Reads a problem, solves it, reports and writes the answer: the work of each command that ends in a solve.
#pragma once

#include <filesystem>

#include "cli/method_options.hpp"
#include "cli/slice_options.hpp"
#include "io/case.hpp"

namespace multirung::cli {

class SolveJob {
 public:
  /// `first`, followed by the options of a solve. They take precedence over what the problem's file says.
  std::vector<Option> options(std::vector<Option> first);

  /// Likewise, with only those that a run through time has too.
  std::vector<Option> common_options(std::vector<Option> first, const std::string& output_help);

  void run(const std::filesystem::path& problem, Context& context) const;

  /// The file, under the options.
  [[nodiscard]] io::Case load(const std::filesystem::path& problem, Context& context) const;
  /// Checks that the outputs can be written, and says what the problem is.
  void announce(const io::Case& loaded, Console& console) const;
  /// Reports the flux if that was asked for, and writes the outputs.
  void finish(const io::Case& loaded, std::span<const double> u, const std::function<Flux()>& flux,
              Console& console) const;

 private:
  std::vector<std::string> outputs_;
  std::optional<double> tol_;
  std::optional<int> max_iterations_;
  std::optional<std::string> guess_;
  std::optional<std::string> imbalance_;
  MethodOptions method_;
  SliceOptions slice_;
  bool profile_ = false;
  bool flux_ = false;
};

}  // namespace multirung::cli
