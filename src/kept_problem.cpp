#include "kept_problem.hpp"

#include <algorithm>

#include "problem_fields.hpp"

namespace multirung {

Problem with_changes(Problem problem, const Changes& changes) {
  problem.cells = changes.cells.value_or(problem.cells);
  problem.c = changes.c.value_or(problem.c);
  if (!changes.k.empty() || !changes.faces.empty()) {
    problem.k = changes.k;
    problem.faces = changes.faces;
  }
  if (!changes.spacing.empty()) problem.spacing = changes.spacing;
  if (!changes.sides.empty()) problem.sides = changes.sides;
  return problem;
}

KeptProblem::KeptProblem(Problem problem, const Team& team) : problem_(std::move(problem)) { apply({}, team); }

void KeptProblem::apply(const Changes& changes, const Team& team) {
  Problem next = with_changes(problem_, changes);
  std::vector<Held> fresh;
  const auto holds = [](const Held& array, const Field& field) { return array.data() == field.data(); };
  for_each_field(next, [&](Field& field) {
    const auto is_kept = [&](const Held& array) { return holds(array, field); };
    if (field.is_constant() || std::ranges::any_of(arrays_, is_kept)) return;
    field = fresh.emplace_back(Held::copy_of(field, team)).field();
  });
  fresh.reserve(fresh.size() + arrays_.size());
  for (Held& array : arrays_) {
    bool is_used = false;
    for_each_field(next, [&](const Field& field) { is_used |= holds(array, field); });
    if (is_used) fresh.push_back(std::move(array));
  }
  problem_ = std::move(next);
  arrays_ = std::move(fresh);
}

}  // namespace multirung
