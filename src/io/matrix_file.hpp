// Sparse matrices and their vectors, to and from files. The contents decide the format that is read, not the name. Bad
// files raise std::invalid_argument, which names the path and the cause.
#pragma once

#include <filesystem>
#include <multirung/matrix.hpp>
#include <span>

#include "io/bytes.hpp"

namespace multirung::io {

/// Reads Matrix Market, perhaps compressed by gzip, or an archive from SciPy's save_npz.
sparse::Matrix read_matrix(const std::filesystem::path& path, int threads = 0);
/// The same for a file that is already in memory.
sparse::Matrix decode_matrix(const Bytes& file, int threads = 0);

/// Reads the matrix of a system, and refuses one that is not square, or of which only one triangle is there.
sparse::Matrix read_system_matrix(const std::filesystem::path& path, int threads = 0);

/// Dense vectors of one length, one after another.
struct Columns {
  /// Of zeros.
  Columns(Index length, Index number);

  [[nodiscard]] std::span<double> values() const { return memory.span(); }
  [[nodiscard]] std::span<double> operator[](Index column) const { return values().subspan(column * rows, rows); }

  Index rows;
  Index count;
  Buffer<double> memory;
};

/// Reads Matrix Market, perhaps compressed, or .npy. It must have `rows` rows, or be one row of that length.
Columns read_columns(const std::filesystem::path& path, Index rows, int threads = 0);
Columns decode_columns(const Bytes& file, Index rows, int threads = 0);

/// Refuses a path that `write_columns` could not write, or that is one of `inputs`.
void check_columns_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

/// Writes .mtx or .npy, as the extension says. In .npy, a single column has one axis.
void write_columns(const std::filesystem::path& path, const Columns& columns);

}  // namespace multirung::io
