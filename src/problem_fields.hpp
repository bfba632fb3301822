// Every array or constant of a problem.
#pragma once

#include <multirung/problem.hpp>

namespace multirung {

/// `Statement` is a Problem, which may be const.
template <class Statement, class Visit>
void for_each_field(Statement& problem, const Visit& visit) {
  visit(problem.cells);
  visit(problem.c);
  for (auto& field : problem.k) visit(field);
  for (auto& field : problem.faces) visit(field);
  for (auto& sides : problem.sides) {
    for (auto* side : {&sides.low, &sides.high}) {
      if (auto* dirichlet = std::get_if<Dirichlet>(side)) visit(dirichlet->value);
      if (auto* neumann = std::get_if<Neumann>(side)) visit(neumann->inflow);
      if (auto* robin = std::get_if<Robin>(side)) {
        visit(robin->h);
        visit(robin->ambient);
      }
    }
  }
}

}  // namespace multirung
