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

  void run(const std::filesystem::path& problem, Context& context) const;

 private:
  void override_file(io::Case& loaded, Context& context) const;

  std::vector<std::string> outputs_;
  std::optional<double> tol_;
  std::optional<int> max_iterations_;
  std::optional<std::string> guess_;
  std::optional<std::string> imbalance_;
  MethodOptions method_;
  SliceOptions slice_;
  bool profile_ = false;
};

}  // namespace multirung::cli
