// Row 0 is at the top, as in the images that problems are drawn in.
#include <algorithm>
#include <cmath>
#include <limits>

#include "io/colour_map.hpp"
#include "io/png.hpp"
#include "io/solution.hpp"

namespace multirung::io {
namespace {

constexpr Colour void_colour = make_colour(208, 208, 208);
constexpr Colour ink = make_colour(24, 24, 32);
constexpr Colour paper = make_colour(255, 255, 255);
constexpr double usual_length = 960;  // pixels along the longer edge, to which small grids are enlarged
constexpr double greatest_length = greatest_picture_length;
constexpr double greatest_aspect = 8;  // Thinner grids are stretched, or they would be a line.
constexpr int contour_bands = 20;

/// The cells that a picture shows. A 1D grid is one row.
class Plane {
 public:
  Plane(const Solution& solution, const Section& section) : u_(solution.u), kinds_(solution.cell_kinds()) {
    const Shape& shape = solution.problem.shape;
    Index stride = 1;
    for (int axis = shape.rank() - 1, side = 1; axis >= 0; stride *= shape[axis--]) {
      if (shape.rank() == 3 && axis == section.axis) {
        origin_ = stride * section.index.value_or(shape[axis] / 2);
        continue;
      }
      extents[side] = shape[axis];
      lengths[side] = static_cast<double>(shape[axis]) * solution.spacing(axis);
      strides_[side--] = stride;
    }

    range = {std::numeric_limits<double>::infinity(), -std::numeric_limits<double>::infinity()};
    for (Index row = 0; row < extents[0]; ++row) {
      for (Index column = 0; column < extents[1]; ++column) {
        const Index cell = cell_at(row, column);
        if (kinds_.data()[cell] != void_cell) range = {std::min(range.low, u_[cell]), std::max(range.high, u_[cell])};
      }
    }
    if (range.low > range.high) range = {};
  }

  // Places are in cells, from the top left corner.

  [[nodiscard]] std::uint8_t kind(double y, double x) const {
    return kinds_.data()[cell_at(static_cast<Index>(y), static_cast<Index>(x))];
  }

  /// From 0 to 1 over the range, interpolated between the nearest centres that are not void.
  [[nodiscard]] double level(double y, double x) const {
    if (range.low == range.high) return 0.5;
    const double top = std::floor(y - 0.5);
    const double left = std::floor(x - 0.5);
    double sum = 0;
    double weights = 0;
    for (const double row : {top, top + 1}) {
      for (const double column : {left, left + 1}) {
        const Index cell = cell_at(static_cast<Index>(row), static_cast<Index>(column));
        if (kinds_.data()[cell] == void_cell) continue;
        const double weight = (1 - std::abs(y - 0.5 - row)) * (1 - std::abs(x - 0.5 - column));
        sum += weight * (u_[cell] - range.low) / (range.high - range.low);
        weights += weight;
      }
    }
    return weights > 0 ? sum / weights : 0;
  }

  std::array<Index, 2> extents{1, 1};
  std::array<double, 2> lengths{1, 1};
  ColourRange range;

 private:
  [[nodiscard]] Index cell_at(Index row, Index column) const {
    return origin_ + std::clamp<Index>(row, 0, extents[0] - 1) * strides_[0] +
           std::clamp<Index>(column, 0, extents[1] - 1) * strides_[1];
  }

  std::span<const double> u_;
  Buffer<std::uint8_t> kinds_;
  std::array<Index, 2> strides_{};
  Index origin_ = 0;
};

/// Where a pixel lies on the plane, and how large it is, in cells.
struct Pixel {
  double y;
  double x;
  double height;
  double width;
};

/// How much of a pixel a contour line covers, given the level's change across the pixel.
double contour_cover(double level, double slope) {
  // Lines lie midway along the bands, so that they miss the round values at which whole regions tend to sit.
  const double band = level * contour_bands;
  const double pixels_a_band = 1 / (slope * contour_bands);
  const double distance = std::abs(band - std::floor(band) - 0.5) * pixels_a_band;
  const double legibility = std::clamp(pixels_a_band / 3 - 1, 0.0, 1.0);
  return slope > 0 ? legibility * std::clamp(1.1 - distance, 0.0, 1.0) : 0;
}

Colour heat_map_pixel(const Plane& plane, const Pixel& pixel) {
  const auto [y, x, height, width] = pixel;
  const std::uint8_t kind = plane.kind(y, x);
  if (kind == void_cell) return void_colour;
  const double level = plane.level(y, x);
  const Colour colour = heat_colour(level);
  const Colour line = level < 0.6 ? paper : ink;
  if (kind == fixed_cell) {
    const bool at_edge = plane.kind(y - height, x) == free_cell || plane.kind(y + height, x) == free_cell ||
                         plane.kind(y, x - width) == free_cell || plane.kind(y, x + width) == free_cell;
    return at_edge ? blend(colour, line, 0.8) : colour;
  }
  constexpr double nudge = 0.01;
  const double slope =
      std::hypot(plane.level(y + nudge * height, x) - level, plane.level(y, x + nudge * width) - level) / nudge;
  return blend(colour, line, 0.45 * contour_cover(level, slope));
}

/// The area under the curve has the colour of its height.
Colour graph_pixel(const Plane& plane, const Pixel& pixel) {
  if (plane.kind(0, pixel.x) == void_cell) return void_colour;
  constexpr double margin = 0.05;
  const double level = plane.level(0.5, pixel.x);
  const double pixels_below_curve = (pixel.y - std::lerp(1 - margin, margin, level)) / pixel.height;
  const Colour area = pixels_below_curve > 0 ? heat_colour(level) : paper;
  return blend(area, ink, std::clamp(1.5 - std::abs(pixels_below_curve), 0.0, 1.0));
}

/// Rows and columns of pixels, in the plane's true proportions, with a pixel or more to a cell where that fits.
std::array<Index, 2> picture_size(const Plane& plane, bool is_graph) {
  const double aspect =
      is_graph ? 0.4 : std::clamp(plane.lengths[0] / plane.lengths[1], 1 / greatest_aspect, greatest_aspect);
  const std::array shares{std::min(aspect, 1.0), std::min(1 / aspect, 1.0)};
  const double resolving =
      std::max(static_cast<double>(plane.extents[0]) / shares[0], static_cast<double>(plane.extents[1]) / shares[1]);
  const double length = std::clamp(resolving, usual_length, is_graph ? usual_length : greatest_length);
  return {std::lround(length * shares[0]), std::lround(length * shares[1])};
}

}  // namespace

ColourRange write_picture(const std::filesystem::path& path, const Solution& solution, const Section& section) {
  const Plane plane(solution, section);
  const bool is_graph = solution.problem.shape.rank() == 1;
  const auto [rows, columns] = picture_size(plane, is_graph);
  const double height = static_cast<double>(plane.extents[0]) / static_cast<double>(rows);
  const double width = static_cast<double>(plane.extents[1]) / static_cast<double>(columns);

  const Buffer<Colour> pixels(rows * columns);
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      const Pixel pixel{(static_cast<double>(row) + 0.5) * height, (static_cast<double>(column) + 0.5) * width, height,
                        width};
      pixels.data()[row * columns + column] = is_graph ? graph_pixel(plane, pixel) : heat_map_pixel(plane, pixel);
    }
  }
  write_png(path, pixels.span(), rows, columns);
  return plane.range;
}

}  // namespace multirung::io
