// Nested dissection: an order of elimination that keeps the factors of a large mesh sparse.
#pragma once

#include <cstdint>
#include <multirung/matrix.hpp>
#include <vector>

namespace multirung::sparse {

/// A separator cuts a piece of A's graph into smaller pieces, and comes after them.
std::vector<std::int32_t> dissection_order(const Matrix& A);

}  // namespace multirung::sparse
