#include <bit>

#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "io/shared_file.hpp"
#include "io/solution.hpp"

namespace multirung::io {
namespace {

constexpr std::string_view header_template = R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="{0}" header_type="UInt64">
  <ImageData WholeExtent="{1}" Origin="0 0 0" Spacing="{2}">
    <Piece Extent="{1}">
      <CellData Scalars="{4}">
        <DataArray type="Float64" Name="{4}" format="appended" offset="0"/>
        <DataArray type="UInt8" Name="cells" format="appended" offset="{3}"/>
      </CellData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
_)";

constexpr std::string_view footer = "\n  </AppendedData>\n</VTKFile>\n";

}  // namespace

void write_vti(const std::filesystem::path& path, const Solution& solution) {
  // VTK runs fastest along x, as C order does along the last axis. Its extents count points, from 0.
  const Shape& shape = solution.part.whole();
  std::array<Index, 3> cells{};
  std::array<double, 3> spacing{1, 1, 1};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    cells[shape.rank() - 1 - axis] = shape[axis];
    spacing[shape.rank() - 1 - axis] = solution.spacing(axis);
  }

  const Buffer<std::uint8_t> kinds = solution.cell_kinds();
  const auto count = static_cast<std::uint64_t>(shape.count());
  const std::array<std::uint64_t, 2> sizes{sizeof(double) * count, count};
  const auto size_of_array = [&](int array) { return contents_of(Field(&sizes[array], Shape{1})); };
  const std::string header = fmt::format(
      header_template, std::endian::native == std::endian::big ? "BigEndian" : "LittleEndian",
      fmt::format("0 {} 0 {} 0 {}", cells[0], cells[1], cells[2]),
      fmt::format("{} {} {}", spacing[0], spacing[1], spacing[2]), sizeof(sizes[0]) + sizes[0], solution.name);
  write_pieces(path, solution.part,
               {header, size_of_array(0), solution.field(), size_of_array(1),
                Field(kinds.data(), solution.problem.shape), footer});
}

}  // namespace multirung::io
