// The Matrix Market format. matrix_file.hpp reads it from a path, among others.
#pragma once

#include <filesystem>
#include <multirung/matrix.hpp>
#include <span>
#include <string_view>

#include "io/bytes.hpp"

namespace multirung::io {

/// What a file lists, counted from 0, with the mirror images that a symmetric one leaves out. An array's zeros are not
/// among the entries. The memory follows the length of the file, whatever its header claims.
struct Listing {
  Index rows;
  Index columns;
  std::span<const sparse::Entry> entries;
  Buffer<sparse::Entry> memory;
};

/// Reads coordinates or an array of finite real numbers, general or symmetric. A pattern has ones. A refusal names the
/// line, and is the same on any number of threads.
Listing decode_matrix_market(std::string_view text, int threads = 0);

/// An array, column after column, with the fewest digits that read back as the same numbers.
void write_matrix_market(const std::filesystem::path& path, Index rows, std::span<const double> values);

}  // namespace multirung::io
