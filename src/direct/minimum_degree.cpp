#include "direct/minimum_degree.hpp"

#include <Eigen/OrderingMethods>

namespace multirung::sparse {

std::vector<std::int32_t> minimum_degree_order(const Matrix& A) {
  const std::vector<std::int32_t> starts(A.starts().begin(), A.starts().end());
  using Pattern = Eigen::SparseMatrix<double>;
  const Pattern pattern =
      Eigen::Map<const Pattern>(A.rows(), A.rows(), A.entries(), starts.data(), A.indices().data(), A.values().data());
  Eigen::AMDOrdering<std::int32_t>::PermutationType order;
  Eigen::AMDOrdering<std::int32_t>()(pattern, order);
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace multirung::sparse
