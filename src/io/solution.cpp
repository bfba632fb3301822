#include "io/solution.hpp"

#include <algorithm>

#include "io/array.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "io/tiff.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

enum class Format { npy, tiff, vti, png };

Format format_of(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return Format::npy;
  if (extension == ".tif" || extension == ".tiff") return Format::tiff;
  if (extension == ".vti") return Format::vti;
  if (extension == ".png") return Format::png;
  refuse("cannot write {}: the name must end in .npy, .tif, .vti or .png", path.string());
}

}  // namespace

double Solution::spacing(int axis) const {
  return problem.spacing.empty() ? 1 : problem.spacing[axis % problem.spacing.size()];
}

Buffer<std::uint8_t> Solution::cell_kinds() const {
  Buffer<std::uint8_t> kinds(problem.shape.count());
  std::uint8_t* kind = kinds.data();
  std::fill_n(kind, problem.shape.count(), problem.k.empty() ? free_cell : void_cell);
  for (const Field& k : problem.k) {
    for_each_cell(k, problem.shape,
                  [kind](Index cell, auto value) { kind[cell] |= value != 0 ? free_cell : void_cell; });
  }
  for_each_cell(problem.cells, problem.shape, [kind](Index cell, auto stated) {
    if (kind[cell] != void_cell) kind[cell] = static_cast<std::uint8_t>(stated);
  });
  return kinds;
}

std::string to_string(const ColourRange& range) {
  return fmt::format("from {:.4g}, dark, to {:.4g}, light", range.low, range.high);
}

void check_output(const fs::path& path, std::span<const fs::path> inputs) {
  const Format format = format_of(path);
  for (const fs::path& input : inputs) {
    std::error_code absent;
    if ((format == Format::png || format == Format::tiff) && equivalent(absolute(path).parent_path(), input, absent)) {
      refuse("cannot write {}: every image in that folder is an input slice; choose another folder", path.string());
    }
  }
  check_writable(path, inputs);
}

std::optional<ColourRange> write_solution(const fs::path& path, const Solution& solution, const Section& section) {
  switch (format_of(path)) {
    case Format::npy: write_npy(path, solution.field()); break;
    case Format::tiff: write_tiff(path, solution.field()); break;
    case Format::vti: write_vti(path, solution); break;
    case Format::png: return write_picture(path, solution, section);
  }
  return std::nullopt;
}

}  // namespace multirung::io
