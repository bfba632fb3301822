// Algebraic multigrid by smoothed aggregation.
#pragma once

#include <multirung/corrections.hpp>

#include "backend/function_ref.hpp"

namespace multirung::sparse {

/// `amg`, which also lists its levels. `pause` is called often, and may throw.
Correction smoothed_aggregation(const Matrix& A, std::span<const double> near_null, std::vector<LevelInfo>& levels,
                                FunctionRef<void()> pause);

void require_near_null(std::span<const double> near_null, Index rows);

}  // namespace multirung::sparse
