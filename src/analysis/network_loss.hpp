// A loss that is the mean over the cells of a grid of half a squared misfit.
#pragma once

#include "analysis/shallow_network.hpp"

namespace multirung::analysis {

/// The misfit is the error at the cell's far node, or else the error's slope in the cell. The latter loss is the energy
/// of the network's interpolant, 1/2 |u'|^2 - (f, u), less its least value. Unlike the network's own slope at sample
/// points, it has a gradient that moves the kinks.
struct NetworkLoss {
  /// From values at the nodes, in each column.
  [[nodiscard]] Dense in_cells(const Eigen::Ref<const Dense>& nodal) const {
    const Index cells = nodal.rows() - 1;
    if (!of_slopes) return nodal.bottomRows(cells);
    return (nodal.bottomRows(cells) - nodal.topRows(cells)) * static_cast<double>(cells);
  }

  [[nodiscard]] Vector misfits(const ShallowNetwork& network) const { return in_cells(network.values - answer); }

  [[nodiscard]] double value(const ShallowNetwork& network) const {
    return misfits(network).array().square().mean() / 2;
  }

  /// `shares` weighs the cells, and sums to 1.
  [[nodiscard]] Vector gradient(const ShallowNetwork& network, const Vector& shares) const {
    return in_cells(network.jacobian).transpose() * misfits(network).cwiseProduct(shares);
  }

  Vector answer;
  bool of_slopes;
};

}  // namespace multirung::analysis
