// A solver whose problem may change, and that reuses its memory when it does.
#pragma once

#include <optional>

#include "grid_solver.hpp"
#include "kept_problem.hpp"

namespace multirung {

class LivingSolver {
 public:
  LivingSolver(Problem problem, const SetupOptions& options);
  LivingSolver(const LivingSolver&) = delete;
  LivingSolver& operator=(const LivingSolver&) = delete;

  /// If it throws, the problem is as it was.
  void update(const Changes& changes, const Monitor& monitor);

  /// After an update that failed half way, this sets up the old problem again.
  GridSolver& ready(const Monitor& monitor = {});

  [[nodiscard]] bool can_be_copied() const { return kept_ && !device_ && !ranks_.are_several(); }
  [[nodiscard]] GridSolver copy_for_one_thread() const;

  /// It must be updatable.
  [[nodiscard]] const Problem& problem() const { return kept_.value().problem(); }
  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

 private:
  [[nodiscard]] Team team() { return Team(threads_, &spares_, device_, ranks_); }
  [[nodiscard]] GridSolver set_up(const Problem& problem, Setup& setup) const;

  Spares spares_;
  Shape shape_;
  Scheme scheme_;
  int threads_;
  std::shared_ptr<Device> device_;
  Ranks ranks_;
  std::optional<KeptProblem> kept_;
  std::optional<GridSolver> solver_;
};

}  // namespace multirung
