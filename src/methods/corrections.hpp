// The corrections that are not just a cycle.
#pragma once

#include <optional>
#include <utility>

#include "methods/method.hpp"
#include "methods/network.hpp"
#include "multigrid/grid_level.hpp"

namespace multirung {

/// z = r / diagonal
class Jacobi final : public Correction {
 public:
  Jacobi(const OperatorGrid& grid, const Job& job)
      : grid_(grid), vectors_(job.hierarchy.finest_grid->vectors()), profile_(job.profile) {}

  void apply() override {
    const auto timer = profile_.time(0, "jacobi");
    grid_.scale(1, vectors_.f, vectors_.u);
  }

 private:
  const OperatorGrid& grid_;
  LevelVectors vectors_;
  Profile& profile_;
};

/// A sweep of the red cells and then the black.
class Sweep final : public Correction {
 public:
  Sweep(double omega, const Job& job)
      : level_(*job.hierarchy.finest_grid),
        weights_{std::vector(2, static_cast<float>(omega)), {}},
        profile_(job.profile) {}

  void apply() override {
    const auto timer = profile_.time(0, "sweep");
    level_.smooth(weights_);
  }

 private:
  GridLevel& level_;
  LevelWeights weights_;
  Profile& profile_;
};

/// With Jacobi's step w, the bias is theta G H w + (1 - theta) times the last bias, and the correction is w + bias.
///
/// For a cycle B, H w is B r - w. So theta = 1 gives the plain cycle.
class UnfixedBias final : public Correction {
 public:
  UnfixedBias(const Scheme& scheme, const OperatorGrid& grid, const Job& job)
      : grid_(grid),
        vectors_(job.hierarchy.finest_grid->vectors()),
        system_(job.system),
        profile_(job.profile),
        cycle_(job.hierarchy, scheme.model.weights().cycle, job.profile),
        theta_(scheme.theta),
        w_(grid.make_field()),
        bias_(grid.make_field()) {
    if (scheme.model.weights().architecture.is_network())
      network_.emplace(scheme.model.weights(), grid, job.medium.frame);
  }

  void apply() override {
    const auto [r, z] = vectors_;
    if (!network_) cycle_.apply();
    const auto timer = profile_.time(0, "unfixed bias");
    grid_.scale(1, r, w_.data());
    if (!network_) grid_.combine(1, z, -1, w_.data(), z);
    const double change_of_unit = std::exchange(unit_, system_.unit()) / system_.unit();
    grid_.combine(theta_, network_ ? network_->apply(w_.data()) : z, (1 - theta_) * change_of_unit, bias_.data(),
                  bias_.data());
    grid_.combine(1, w_.data(), 1, bias_.data(), z);
  }

 private:
  const OperatorGrid& grid_;
  LevelVectors vectors_;
  const System& system_;
  Profile& profile_;
  Cycle cycle_;
  std::optional<LinearNetwork> network_;
  double theta_;
  double unit_ = 0;  ///< Of the bias.
  Buffer<float> w_;
  Buffer<float> bias_;
};

}  // namespace multirung
