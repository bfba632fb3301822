#include "arguments.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace multirung::c {
namespace {

Field view(const multirung_field& field, const Shape& shape, const std::string& name) {
  // In the order of multirung_type.
  constexpr std::array types{Type::float64, Type::float32, Type::boolean, Type::int8,  Type::uint8, Type::int16,
                             Type::uint16,  Type::int32,   Type::uint32,  Type::int64, Type::uint64};
  if (field.data == nullptr) return field.constant;
  if (field.type < 0 || field.type >= std::ssize(types)) {
    throw std::invalid_argument(name + " has the type " + std::to_string(field.type) + ": give a multirung_type");
  }
  const Shape strides(std::span(field.strides, shape.rank()));
  const bool contiguous = std::ranges::all_of(strides, [](Index stride) { return stride == 0; });
  return contiguous ? Field(field.data, types[field.type], shape)
                    : Field(field.data, types[field.type], shape, strides);
}

Shape with_length(Shape shape, int axis, Index length) {
  shape[axis] = length;
  return shape;
}

Condition condition(const multirung_problem& problem, const Shape& grid, int axis, int end) {
  const multirung_condition& side = problem.sides[axis][end];
  const Shape shape = with_length(grid, axis, 1);
  const std::string name = "sides[" + std::to_string(axis) + "][" + std::to_string(end) + "]";
  const Field value = view(side.value, shape, name + ".value");
  switch (side.kind) {
    case MULTIRUNG_NEUMANN: return Neumann{value};
    case MULTIRUNG_DIRICHLET: return Dirichlet{value};
    case MULTIRUNG_ROBIN: return Robin{view(side.h, shape, name + ".h"), value};
    case MULTIRUNG_PERIODIC: return Periodic{};
    default:
      throw std::invalid_argument(name + " has the kind " + std::to_string(side.kind) +
                                  ": give a multirung_condition_kind");
  }
}

Monitor monitor(multirung_monitor callback, void* context) {
  if (callback == nullptr) return {};
  return [=](const Progress& progress) {
    if (callback(context, progress.iteration, progress.residual) != 0) throw Cancelled();
  };
}

}  // namespace

Problem convert(const multirung_problem& problem) {
  if (problem.rank < 1 || problem.rank > Shape::max_rank) {
    throw std::invalid_argument("rank is " + std::to_string(problem.rank) + ": a grid has 1, 2 or 3 axes");
  }
  if (problem.k && problem.k_per_axis) throw std::invalid_argument("give k or k_per_axis, not both");

  const Shape grid(std::span(problem.shape, problem.rank));
  Problem converted{.shape = grid, .c = view(problem.c, grid, "c")};
  if (problem.cells) converted.cells = view(*problem.cells, grid, "cells");
  if (problem.k) converted.k = {view(*problem.k, grid, "k")};
  for (int axis = 0; axis < problem.rank; ++axis) {
    if (problem.k_per_axis) converted.k.push_back(view(problem.k_per_axis[axis], grid, "k_per_axis"));
    if (problem.faces) {
      converted.faces.push_back(view(problem.faces[axis], with_length(grid, axis, grid[axis] + 1), "faces"));
    }
    if (problem.spacing) converted.spacing.push_back(problem.spacing[axis]);
    converted.sides.emplace_back(condition(problem, grid, axis, 0), condition(problem, grid, axis, 1));
  }
  return converted;
}

Changes changes_to(Problem problem, const Shape& grid) {
  if (problem.shape != grid) {
    throw std::invalid_argument("shape is " + to_string(problem.shape) + "; the solver's is " + to_string(grid));
  }
  if (problem.k.empty() && problem.faces.empty()) problem.k = {1.0};
  if (problem.spacing.empty()) problem.spacing = {1};
  return {problem.cells, problem.k, problem.faces, problem.c, problem.spacing, problem.sides};
}

Sources convert(const multirung_sources& sources, const Shape& grid) {
  Sources converted{.f = view(sources.f, grid, "f"), .value = view(sources.value, grid, "value")};
  if (sources.guess) converted.guess = view(*sources.guess, grid, "guess");
  return converted;
}

SetupOptions convert(const multirung_setup_options& options) {
  SetupOptions converted{.threads = options.threads, .monitor = monitor(options.monitor, options.monitor_context)};
  if (options.method) converted.method = options.method;
  if (options.model) converted.model = options.model;
  if (options.device) converted.device = options.device;
  return converted;
}

SolveOptions convert(const multirung_solve_options& options) {
  SolveOptions converted{.monitor = monitor(options.monitor, options.monitor_context)};
  if (options.tol != 0) converted.tol = options.tol;
  if (options.max_iterations != 0) converted.max_iterations = options.max_iterations;
  if (options.remove_imbalance != 0) converted.imbalance = Imbalance::remove;
  return converted;
}

}  // namespace multirung::c
