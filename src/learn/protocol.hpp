// How the paper's tables count iterations.
#pragma once

#include <vector>

#include "learn/paper_problems.hpp"

namespace multirung {

/// One of the paper's problems, with its exact answer.
class Instance {
 public:
  Instance(PaperProblem made, const Equation& equation);

  struct Run {
    /// After each step, over the first.
    std::vector<double> errors{1};
    /// Until the error stays below the threshold. Infinite if it never does.
    double iterations = 0;
    double seconds = 0;
  };

  /// An iteration has also failed if a random error grows in the long run.
  [[nodiscard]] Run run(const Scheme& scheme, double threshold) const;

  /// The U-Nets' baseline, on so many levels. It passes u itself between them, and stalls short of the answer.
  [[nodiscard]] Run run_multigrid(int levels, double threshold) const;

  [[nodiscard]] const CellValues& answer() const { return answer_; }

 private:
  PaperProblem made_;
  GridSolver solver_;
  CellValues answer_;
  CellValues first_error_;
};

}  // namespace multirung
