// The mean loss over a client's rows. x has the rows' columns for one output after another.
#pragma once

#include <memory>

#include "federated/losses.hpp"
#include "federated/rows.hpp"

namespace multirung::federated {

std::unique_ptr<Term> smooth_loss(Loss loss, Rows rows, std::vector<double> targets, Index outputs);
std::unique_ptr<Term> hinge_loss(Rows rows, std::span<const double> targets, Index outputs);

}  // namespace multirung::federated
