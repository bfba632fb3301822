// One problem on which a cycle's weights are tried.
#pragma once

#include <multirung/learning.hpp>
#include <vector>

#include "grid_solver.hpp"
#include "learn/random.hpp"

namespace multirung {

/// It has two trials, so that the weights do not fit one right side: the example's own, and white noise.
class CycleLesson {
 public:
  CycleLesson(Example example, const Model& start, Random& random, int threads);

  /// For each trial, the logarithm of the iterations that gain a factor of e.
  [[nodiscard]] std::vector<double> losses(const Model& model) const;

  /// Whether a level of this role is large enough to matter.
  [[nodiscard]] bool uses(Role role) const;

  /// Of `losses`, roughly in nanoseconds.
  [[nodiscard]] double cost() const;

 private:
  struct Trial {
    CellValues first_error;
    int iterations;
    bool is_plain;  ///< Whether the solver would do without conjugate gradients.
  };

  void add_trial(GridSolver& solver, const Sources& sources, const Terms& terms);

  std::vector<Trial> trials_;
  std::optional<GridSolver> solver_;
};

}  // namespace multirung
