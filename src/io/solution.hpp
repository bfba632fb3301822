// An answer on its grid, and the files that it can be written to.
#pragma once

#include <filesystem>
#include <multirung/problem.hpp>
#include <optional>
#include <span>
#include <string>

#include "io/part.hpp"

namespace multirung::io {

struct Solution {
  /// The problem that was solved, with its `shape` set.
  const Problem& problem;
  std::span<const double> u;
  /// What a .vti file calls the values.
  std::string_view name = "u";
  Part part = Part::all_of(problem.shape);

  [[nodiscard]] Field field() const { return {u.data(), problem.shape}; }
  [[nodiscard]] double spacing(int axis) const;
  /// The `CellKind` of each cell as the solver sees it: a cell with k = 0 on every axis is void.
  [[nodiscard]] Buffer<std::uint8_t> cell_kinds() const;
};

/// In pixels.
constexpr Index greatest_picture_length = 4096;

/// The slice of a 3D grid that a picture shows.
struct Section {
  int axis = 0;
  /// The middle by default.
  std::optional<Index> index{};
};

/// The values at the dark and the light end of a picture's colours.
struct ColourRange {
  double low = 0;
  double high = 0;
};

/// "from 0, dark, to 1, light"
std::string to_string(const ColourRange& range);

/// Refuses an unknown extension, a path that cannot be written, and one that would replace any of `inputs` or add a
/// slice to one.
void check_output(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs);

/// Writes .npy, .tif, .vti or .png, as the extension says. Only a picture returns a range.
std::optional<ColourRange> write_solution(const std::filesystem::path& path, const Solution& solution,
                                          const Section& section = {});

/// VTK image data with a cell array for the values, and "cells". The last array axis is x.
void write_vti(const std::filesystem::path& path, const Solution& solution);

/// A PNG heat map with contour lines, or the graph of a 1D answer. The solution must be whole.
ColourRange write_picture(const std::filesystem::path& path, const Solution& solution, const Section& section);

}  // namespace multirung::io
