// Each method is a correction z = B r, and a recurrence that makes steps of it.
#pragma once

#include <memory>
#include <optional>

#include "iterate/minimal_residual.hpp"
#include "iterate/recurrence.hpp"
#include "methods/masked_grid.hpp"
#include "methods/scheme.hpp"
#include "multigrid/hierarchy.hpp"

namespace multirung {

/// One solve, as a method sees it.
struct Job {
  const Medium& medium;
  const Hierarchy& hierarchy;
  OpenSystem& system;
  /// Puts the system back to its start.
  FunctionRef<TrueNorms()> restart;
  Profile& profile;
  /// Set if c is negative anywhere.
  Indefinite* indefinite = nullptr;
};

class Method {
 public:
  /// The system must be at its start. Chebyshev and SOR first probe its spectrum, and then restart it.
  Method(const Scheme& scheme, const Job& job, const Monitor& monitor);

  Step step() {
    correction_->apply();
    return recurrence_->step(system_);
  }

  /// The most steps in which it should halve the residual.
  [[nodiscard]] double patience() const { return patience_; }

 private:
  [[nodiscard]] double least_eigenvalue(const Job& job, const Monitor& monitor);

  System& system_;
  std::optional<OperatorGrid> grid_;
  std::unique_ptr<Correction> correction_;
  std::unique_ptr<Recurrence> recurrence_ = std::make_unique<Plain>();
  double patience_;
};

}  // namespace multirung
