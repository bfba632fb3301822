// What each transport calculation starts from.
#pragma once

#include <multirung/transport.hpp>

#include "grid_solver.hpp"

namespace multirung {

/// An image's phases or a conductivity field, read as a medium with the given sides.
class Specimen {
 public:
  using MakeSides = std::vector<Sides> (*)(const Shape&, const TransportOptions&);

  Specimen(const Field& image, std::span<const Phase> phases, const TransportOptions& options, MakeSides sides);
  Specimen(const std::vector<Field>& k, const TransportOptions& options, MakeSides sides);

  /// Iterates until the energy is within the tolerance, and adds the effort to `sample`. Throws if it cannot.
  void minimise(GridSolver& solver, Iterate u, const Sources& sources, const Energy& energy);

  /// `sample`, with the time taken so far.
  [[nodiscard]] const Sample& finish();

  Setup setup;
  SolveOptions stopping;
  Scheme scheme;
  Sample sample;
  /// To be moved into a solver.
  Medium medium;

 private:
  Medium read(Problem problem, const TransportOptions& options, MakeSides sides);
  Medium read(const Field& image, std::span<const Phase> phases, const TransportOptions& options, MakeSides sides);
};

}  // namespace multirung
