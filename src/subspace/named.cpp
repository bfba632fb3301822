#include <stdexcept>

#include "subspace/method.hpp"
#include "subspace/relaxation.hpp"

namespace multirung::sparse {

Correction make_correction(const Matrix& A, const Named& named) {
  const std::string& name = named.name;
  const bool sweeps = name == "gauss-seidel" || name == "sor";
  const bool has_blocks = sweeps || name == "jacobi";
  if (!has_blocks && name != "richardson" && name != "amg" && name != "exact") {
    throw std::invalid_argument("method is '" + name + "'; use richardson, jacobi, gauss-seidel, sor, amg or exact");
  }
  const auto refuse_if = [&](bool is_wrong, const std::string& option) {
    if (is_wrong) throw std::invalid_argument("the method " + name + " has no use for " + option);
  };
  refuse_if(named.omega && name != "richardson" && name != "jacobi" && name != "sor", "omega");
  refuse_if(named.sweep && !sweeps, "sweep");
  refuse_if(named.block != 1 && !has_blocks, "block");
  refuse_if(named.overlap != 0 && !has_blocks, "overlap");
  refuse_if(!named.near_null.empty() && name != "amg", "near-null vectors");
  if (name == "sor" && !named.omega) throw std::invalid_argument("the method sor needs omega, between 0 and 2");

  const double omega = named.omega.value_or(1);
  if (sweeps) return block_sor(A, omega, named.sweep.value_or(Sweep::forward), named.block, named.overlap);
  if (name == "jacobi") return block_jacobi(A, omega, named.block, named.overlap);
  if (name == "richardson") return richardson(A, named.omega);
  return name == "amg" ? amg(A, named.near_null) : exact(A);
}

}  // namespace multirung::sparse
