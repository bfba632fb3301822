// The C interface's structs as their C++ counterparts.
#pragma once

#include <multirung/multirung.h>

#include <multirung/solver.hpp>
#include <stdexcept>

namespace multirung::c {

/// Carries a C monitor's wish to stop out of the solver.
struct Cancelled : std::runtime_error {
  static constexpr const char* message = "cancelled by the monitor";

  Cancelled() : std::runtime_error(message) {}
};

Problem convert(const multirung_problem& problem);
/// Every part, defaults included.
Changes changes_to(Problem problem, const Shape& grid);
Sources convert(const multirung_sources& sources, const Shape& grid);
SetupOptions convert(const multirung_setup_options& options);
SolveOptions convert(const multirung_solve_options& options);

}  // namespace multirung::c
