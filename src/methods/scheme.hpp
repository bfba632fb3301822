// A choice of method and model that has been checked.
#pragma once

#include <multirung/solver.hpp>
#include <optional>

#include "backend/ranks/ranks.hpp"
#include "methods/model_weights.hpp"

namespace multirung {

struct Scheme {
  enum class Method { automatic, unfixed_bias, multigrid, cg, chebyshev, sor, gauss_seidel, jacobi };

  Scheme() = default;
  /// Throws std::invalid_argument for options that do not go together, or not with a grid of this rank.
  Scheme(const SetupOptions& options, int rank);

  /// Refuses one that several ranks cannot run, or were not all given.
  Scheme& checked_for(const Ranks& ranks);

  /// Whether it works on the cells of a grid, and not only through the cycle.
  [[nodiscard]] bool needs_grid() const { return method != Method::automatic && method != Method::multigrid; }
  /// Beyond those of the default.
  [[nodiscard]] double bytes_per_cell() const;
  /// "the model" or "jacobi", as the subject of a sentence.
  [[nodiscard]] std::string subject() const;

  Method method = Method::automatic;
  Model model;
  double theta = model.theta();
  std::optional<double> omega;
};

}  // namespace multirung
