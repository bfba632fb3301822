#include "kept_problem.hpp"

#include <algorithm>
#include <cstring>

#include "backend/cells.hpp"
#include "problem_fields.hpp"

namespace multirung {
namespace {

/// A copy in C order, of the same type.
Buffer<std::byte> copy_of(const Field& field, const Team& team) {
  Triple n{1, 1, 1};
  Triple strides{};
  std::copy_backward(field.shape().begin(), field.shape().end(), n.end());
  std::copy_backward(field.byte_strides().begin(), field.byte_strides().end(), strides.end());
  const Index size = size_of(field.type());
  auto copy = team.allocate<std::byte>(field.shape().count() * size);
  team.share(n[0] * n[1], n[2], [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const std::byte* from = field.data() + offset({row / n[1], row % n[1], 0}, strides);
      std::byte* to = &copy[row * n[2] * size];
      const Index run = strides[2] == size ? n[2] : 1;
      for (Index x = 0; x < n[2]; x += run) std::memcpy(to + x * size, from + x * strides[2], run * size);
    }
  });
  return copy;
}

}  // namespace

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
  std::vector<Buffer<std::byte>> fresh;
  const auto holds = [](const Buffer<std::byte>& array, const Field& field) { return array.data() == field.data(); };
  for_each_field(next, [&](Field& field) {
    const auto is_kept = [&](const Buffer<std::byte>& array) { return holds(array, field); };
    if (field.is_constant() || std::any_of(arrays_.begin(), arrays_.end(), is_kept)) return;
    field = {fresh.emplace_back(copy_of(field, team)).data(), field.type(), field.shape()};
  });
  fresh.reserve(fresh.size() + arrays_.size());
  for (Buffer<std::byte>& array : arrays_) {
    bool is_used = false;
    for_each_field(next, [&](const Field& field) { is_used |= holds(array, field); });
    if (is_used) fresh.push_back(std::move(array));
  }
  problem_ = std::move(next);
  arrays_ = std::move(fresh);
}

}  // namespace multirung
