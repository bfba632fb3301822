#include "cli/matrix_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "io/refuse.hpp"

namespace multirung::cli {

MatrixOptions::MatrixOptions(std::string usual_method, std::vector<std::string> other_methods)
    : usual_method_(std::move(usual_method)), methods_(std::move(other_methods)) {
  methods_.insert(methods_.end(), {"amg", "exact", "richardson", "jacobi", "gauss-seidel", "sor"});
}

std::vector<Option> MatrixOptions::options() {
  return {{"--method", "NAME", fmt::format("{} (default: {})", fmt::join(methods_, ", "), usual_method_), &method_},
          {"--omega", "X", "The weight of richardson, jacobi or sor", &omega_},
          {"--sweep", "WORD", "forward, backward or symmetric, for gauss-seidel and sor", &sweep_},
          {"--block", "N", "Consecutive unknowns in a block of jacobi, gauss-seidel or sor (default: 1)", &block_},
          {"--overlap", "N", "Layers of neighbours by which each block grows (default: 0)", &overlap_},
          {"--near-null", "FILE", "Columns of little energy for multigrid, such as rigid motions", &near_null_file_}};
}

sparse::Named MatrixOptions::named(const sparse::Matrix& A) {
  if (!std::ranges::contains(methods_, name()))
    io::refuse("--method is '{}'; use one of {}", name(), fmt::join(methods_, ", "));
  sparse::Named named{.name = name(), .omega = omega_};
  if (sweep_) named.sweep = sparse::parse_sweep(*sweep_);
  if (block_) named.block = *block_;
  if (overlap_) named.overlap = *overlap_;
  if (near_null_file_) {
    near_null_ = io::within("--near-null", [&] { return io::read_columns(*near_null_file_, A.rows(), A.threads()); });
    named.near_null = near_null_->values();
  }
  return named;
}

}  // namespace multirung::cli
