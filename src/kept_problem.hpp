// A problem that owns its arrays, each where it was given. A medium cannot serve for updates: it forgets k and c in the
// cells that were void.
#pragma once

#include <multirung/problem.hpp>
#include <vector>

#include "backend/held.hpp"

namespace multirung {

/// A view of both.
Problem with_changes(Problem problem, const Changes& changes);

class KeptProblem {
 public:
  KeptProblem(Problem problem, const Team& team);

  /// If it throws, nothing has changed.
  void apply(const Changes& changes, const Team& team);

  [[nodiscard]] const Problem& problem() const { return problem_; }

 private:
  Problem problem_;
  std::vector<Held> arrays_;
};

}  // namespace multirung
