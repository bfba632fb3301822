#include "io/solution.hpp"

#include <algorithm>

#include "backend/ranks/ranks.hpp"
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

/// The first rank is sent the cells that the picture shows, and of a long axis only as many as it can resolve.
ColourRange write_shared_picture(const fs::path& path, const Solution& solution, const Section& section) {
  struct Shown {
    Index place;
    double u;
    std::uint8_t kind;
  };
  const Part& part = solution.part;
  const Shape& whole = part.whole();
  Problem plane{.shape = whole};
  Shape steps = whole;
  Shape firsts(Extents(whole.rank()));
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const bool is_across = whole.rank() == 3 && axis == section.axis;
    if (is_across) firsts[axis] = section.index.value_or(whole[axis] / 2);
    if (!is_across) steps[axis] = std::max<Index>(whole[axis] / greatest_picture_length, 1);
    plane.shape[axis] = (whole[axis] - 1) / steps[axis] + 1;
    plane.spacing.push_back(solution.spacing(axis) * static_cast<double>(steps[axis]));
  }
  const Buffer<std::uint8_t> kinds = solution.cell_kinds();
  const auto place_in_plane = [&](Index cell) -> Index {
    Index place = 0;
    Index stride = 1;
    for (int axis = whole.rank() - 1; axis >= 0; cell /= whole[axis], stride *= plane.shape[axis--]) {
      if (cell % whole[axis] % steps[axis] != firsts[axis]) return -1;
      place += cell % whole[axis] / steps[axis] * stride;
    }
    return place;
  };
  Parcels<Shown> shown;
  part.for_each_run([&](Index own, Index first, Index count) {
    for (Index i = 0; i < count; ++i) {
      if (const Index place = place_in_plane(first + i); place >= 0)
        shown[0].push_back({place, solution.u[own + i], kinds.data()[own + i]});
    }
  });
  shown = Ranks(part.ranks()).deliver(std::move(shown));
  ColourRange range;
  part.on_first([&] {
    std::vector<double> u(plane.shape.count());
    std::vector<std::uint8_t> cells(u.size());
    for (const auto& [rank, parcel] : shown) {
      for (const Shown& cell : parcel) std::tie(u[cell.place], cells[cell.place]) = std::pair(cell.u, cell.kind);
    }
    plane.cells = Field(cells.data(), plane.shape);
    range = write_picture(path, {plane, u}, {section.axis, 0});
  });
  return range;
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
    case Format::npy: write_npy(path, solution.field(), solution.part); break;
    case Format::tiff: write_tiff(path, solution.field(), solution.part); break;
    case Format::vti: write_vti(path, solution); break;
    case Format::png:
      return solution.part.is_shared() ? write_shared_picture(path, solution, section)
                                       : write_picture(path, solution, section);
  }
  return std::nullopt;
}

}  // namespace multirung::io
