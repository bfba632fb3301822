#include "io/matrix_file.hpp"

#include <algorithm>
#include <cmath>

#include "io/gzip.hpp"
#include "io/matrix_market.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

/// As the SuiteSparse collection delivers its matrices.
bool is_tar(std::string_view file) {
  constexpr std::size_t offset = 256;
  return file.size() > offset && file.substr(offset).starts_with(std::string_view("\0ustar", 6));
}

Listing decode_listing(const Bytes& file, int threads) {
  const Bytes contents = file.text().starts_with(gzip_signature) ? gunzip(file) : file;
  if (is_tar(contents.text())) refuse("it is a tar archive; unpack it, and name the .mtx file inside");
  return decode_matrix_market(contents.text(), threads);
}

/// Every row and column costs memory, so a few bytes of header could ask for all there is.
void require_plausible_size(Index rows, Index columns, Index entries) {
  constexpr Index always_allowed = 1 << 20;
  constexpr Index most_for_an_entry = 1000;
  if (std::max(rows, columns) > std::max(always_allowed, most_for_an_entry * entries))
    refuse("it claims to be {} by {}, with only {} entries; check its size", rows, columns, entries);
}

std::vector<Index> read_integers(const NpzArchive& archive, std::string_view key) {
  const Array array = archive.read(key);
  if (array.rank() != 1 || (array.type != Type::int32 && array.type != Type::int64))
    refuse("{}: expected a list of 32-bit or 64-bit integers", key);
  const Field field = array.field();
  std::vector<Index> integers(array.extents[0]);
  for_each_cell(field, field.shape(), [&](Index i, auto value) {
    if constexpr (sizeof(value) >= sizeof(std::int32_t)) integers[i] = static_cast<Index>(value);
  });
  return integers;
}

sparse::Matrix decode_scipy_archive(const NpzArchive& archive, int threads) {
  if (!std::ranges::contains(archive.keys(), "format")) refuse("not an archive from scipy.sparse.save_npz");
  const Bytes format = archive.member("format");
  const auto is = [&](std::string_view name) { return format.text().ends_with(name); };
  if (!is("csr") && !is("csc") && !is("coo")) refuse("its format is not CSR, CSC or COO; save A.tocsr()");
  const std::vector<Index> shape = read_integers(archive, "shape");
  if (shape.size() != 2) refuse("its shape {} is not that of a matrix", to_string(shape));
  const std::vector<double> values = to_vector(archive.read("data"));
  require_plausible_size(shape[0], shape[1], std::ssize(values));

  if (is("coo")) {
    const std::vector<Index> rows = read_integers(archive, "row");
    const std::vector<Index> columns = read_integers(archive, "col");
    if (rows.size() != values.size() || columns.size() != values.size()) refuse("row, col and data differ in length");
    std::vector<sparse::Entry> entries(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) entries[k] = {rows[k], columns[k], values[k]};
    return {shape[0], shape[1], entries, threads};
  }
  const std::vector<Index> starts = read_integers(archive, "indptr");
  const std::vector<Index> indices = read_integers(archive, "indices");
  const int major = is("csr") ? 0 : 1;
  const sparse::Matrix stored(sparse::CsrView<Index>{shape[major], shape[1 - major], starts, indices, values}, threads);
  return major == 0 ? stored : stored.transposed();
}

void require_both_triangles(const sparse::Matrix& A) {
  bool has_lower = false;
  bool has_upper = false;
  for (Index i = 0; i < A.rows() && !(has_lower && has_upper); ++i) {
    const sparse::Matrix::Row row = A.row(i);
    for (Index k = 0; k < row.size; ++k) {
      has_lower |= row.columns[k] < i && row.values[k] != 0;
      has_upper |= row.columns[k] > i && row.values[k] != 0;
    }
  }
  if (has_lower != has_upper) {
    refuse(
        "the matrix is not symmetric: it has only its {} triangle; if that stands for both, save the whole matrix, "
        "or write 'symmetric' for 'general' in the first line of a Matrix Market file",
        has_lower ? "lower" : "upper");
  }
}

/// The number of vectors in an array of this shape.
Index count_columns(Index rows, Index columns, Index wanted_rows) {
  if (rows == wanted_rows) return columns;
  if (rows == 1 && columns == wanted_rows) return 1;
  refuse("it is {} by {}, and must have {} rows{}", rows, columns, wanted_rows,
         columns == wanted_rows ? "; transpose it" : "");
}

Columns columns_of(const Listing& listing, Index rows) {
  const Index count = count_columns(listing.rows, listing.columns, rows);
  constexpr Index most_empty = 1000;
  if (count > std::ssize(listing.entries) + most_empty)
    refuse("it claims {} columns, with only {} entries; check its size", count, listing.entries.size());
  Columns columns(rows, count);
  for (const sparse::Entry& entry : listing.entries)
    columns.values()[entry.column * listing.rows + entry.row] += entry.value;
  return columns;
}

Columns columns_of(const Array& array, Index rows) {
  if (array.rank() < 1 || array.rank() > 2) refuse("its shape is {}; give one axis or two", to_string(array.extents));
  Columns columns(rows, count_columns(array.extents[0], array.rank() == 2 ? array.extents[1] : 1, rows));
  Array transposed = array;
  std::ranges::reverse(transposed.extents);
  std::ranges::reverse(transposed.byte_strides);
  const Field field = transposed.field();
  for_each_cell(field, field.shape(), [&](Index i, auto value) { columns.values()[i] = static_cast<double>(value); });
  return columns;
}

}  // namespace

sparse::Matrix decode_matrix(const Bytes& file, int threads) {
  if (file.text().starts_with(npz_signature)) return decode_scipy_archive(NpzArchive(file), threads);
  if (file.text().starts_with(npy_signature)) refuse("it is a dense array; save the matrix by scipy.sparse.save_npz");
  const Listing listing = decode_listing(file, threads);
  require_plausible_size(listing.rows, listing.columns, std::ssize(listing.entries));
  return {listing.rows, listing.columns, listing.entries, threads};
}

sparse::Matrix read_matrix(const fs::path& path, int threads) {
  return within(path.string(), [&] { return decode_matrix(map_file(path), threads); });
}

sparse::Matrix read_system_matrix(const fs::path& path, int threads) {
  sparse::Matrix A = read_matrix(path, threads);
  within(path.string(), [&] {
    if (A.rows() != A.columns()) refuse("the matrix is {} by {}, and must be square", A.rows(), A.columns());
    require_both_triangles(A);
  });
  return A;
}

Columns::Columns(Index length, Index number) : rows(length), count(number), memory(element_count({length, number})) {
  std::fill_n(memory.data(), rows * count, 0);
}

Columns decode_columns(const Bytes& file, Index rows, int threads) {
  if (file.text().starts_with(npz_signature)) refuse("it is an archive; save vectors as .npy or Matrix Market");
  Columns columns = file.text().starts_with(npy_signature) ? columns_of(decode_npy(file), rows)
                                                           : columns_of(decode_listing(file, threads), rows);
  for (Index i = 0; const double value : columns.values()) {
    if (!std::isfinite(value)) refuse("row {} of column {}, counted from 0, is {}", i % rows, i / rows, value);
    ++i;
  }
  return columns;
}

Columns read_columns(const fs::path& path, Index rows, int threads) {
  return within(path.string(), [&] { return decode_columns(map_file(path), rows, threads); });
}

void check_columns_output(const fs::path& path, std::span<const fs::path> inputs) {
  if (extension_of(path) != ".mtx" && extension_of(path) != ".npy")
    refuse("cannot write {}: the name must end in .mtx or .npy", path.string());
  check_writable(path, inputs);
}

void write_columns(const fs::path& path, const Columns& columns) {
  if (extension_of(path) == ".mtx") return write_matrix_market(path, columns.rows, columns.values());
  const Field values(columns.values().data(),
                     columns.count == 1 ? Shape{columns.rows} : Shape{columns.rows, columns.count});
  write_file(path, {npy_header(values, Order::fortran), contents_of(values)});
}

}  // namespace multirung::io
