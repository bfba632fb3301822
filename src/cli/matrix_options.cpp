#include "cli/matrix_options.hpp"

#include "io/refuse.hpp"

namespace multirung::cli {

std::vector<Option> MatrixOptions::options() {
  return {{"--method", "NAME",
           fmt::format("{}amg, exact, richardson, jacobi, gauss-seidel or sor (default: {})", other_methods_,
                       usual_method_),
           &method_},
          {"--omega", "X", "The weight of richardson, jacobi or sor", &omega_},
          {"--sweep", "WORD", "forward, backward or symmetric, for gauss-seidel and sor", &sweep_},
          {"--block", "N", "Consecutive unknowns in a block of jacobi, gauss-seidel or sor (default: 1)", &block_},
          {"--overlap", "N", "Layers of neighbours by which each block grows (default: 0)", &overlap_},
          {"--near-null", "FILE", "Columns of little energy for multigrid, such as rigid motions", &near_null_file_}};
}

sparse::Named MatrixOptions::named(const sparse::Matrix& A) {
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
