// The problems of the paper, by the rules of Hsieh et al. (2019), whose set-up it follows.
#pragma once

#include "grid_solver.hpp"
#include "learn/made_problem.hpp"
#include "learn/random.hpp"

namespace multirung {

/// In the order of `setting_names`.
enum class Setting { square, l_shape, cylinders, source };

/// The spacing is 1, so f is 4 times what Jacobi's step adds.
struct PaperProblem : MadeProblem {
  PaperProblem(Setting setting, int axes, Index n, Random& random);

  /// Where the iteration starts in the free cells.
  double start = 0;
};

/// The equation of one of the paper's tables, on the unit square.
struct Equation {
  /// What it adds to Jacobi's divisor: nothing, -a^2 h^2, or h^2 / (a dt) for a backward Euler step of 0.1.
  [[nodiscard]] double shift(Index n) const {
    const double h = 1 / static_cast<double>(n - 1);
    return table == 1 ? 0 : table == 2 ? -a * a * h * h : h * h / (a * 0.1);
  }

  int table = 1;
  int a = 0;
};

/// With `shift` as its c, unless that is 0.
GridSolver shifted_solver(Problem problem, double shift, int threads);

/// To double precision's limit.
CellValues exact_answer(GridSolver solver, const Sources& sources);

}  // namespace multirung
