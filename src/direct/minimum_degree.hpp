// Approximate minimum degree: the order of elimination for small and irregular graphs.
#pragma once

#include <cstdint>
#include <multirung/matrix.hpp>
#include <vector>

namespace multirung::sparse {

/// Eigen counts in 32 bits, and needs room to spare.
constexpr Index most_entries_for_minimum_degree = 500'000'000;

std::vector<std::int32_t> minimum_degree_order(const Matrix& A);

}  // namespace multirung::sparse
