// The options that name a correction for a sparse matrix.
#pragma once

#include <multirung/corrections.hpp>

#include "cli/command.hpp"
#include "io/matrix_file.hpp"

namespace multirung::cli {

class MatrixOptions {
 public:
  /// The command itself deals with `other_methods`, which name no correction.
  explicit MatrixOptions(std::string usual_method, std::vector<std::string> other_methods = {});

  std::vector<Option> options();

  [[nodiscard]] std::string name() const { return method_.value_or(usual_method_); }

  /// Reads any near-null vectors for A. The result views them, until this is called again or goes.
  sparse::Named named(const sparse::Matrix& A);

  /// The file that `named` reads.
  [[nodiscard]] const std::optional<std::string>& near_null_file() const { return near_null_file_; }

 private:
  std::string usual_method_;
  std::vector<std::string> methods_;
  std::optional<std::string> method_;
  std::optional<double> omega_;
  std::optional<std::string> sweep_;
  std::optional<int> block_;
  std::optional<int> overlap_;
  std::optional<std::string> near_null_file_;
  std::optional<io::Columns> near_null_;
};

}  // namespace multirung::cli
