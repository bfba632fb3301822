#include "cli/gallery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "io/png.hpp"
#include "io/tiff.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;
using io::Colour;
using io::make_colour;

constexpr Colour white = make_colour(255, 255, 255);
constexpr Colour black = make_colour(0, 0, 0);
constexpr Colour red = make_colour(255, 0, 0);
constexpr Colour green = make_colour(0, 255, 0);
constexpr Colour blue = make_colour(0, 0, 255);
constexpr Colour yellow = make_colour(255, 255, 0);

/// `colour_at` takes the pixel's centre, from the top left corner, in units of the image's height.
void draw(const fs::path& path, int rows, int columns, Colour (*colour_at)(double x, double y)) {
  std::vector<Colour> pixels;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      pixels.push_back(colour_at((column + 0.5) / rows, (row + 0.5) / rows));
  }
  io::write_png(path, pixels, rows, columns);
}

constexpr std::string_view electrodes =
    R"(# The potential in a tray of electrolyte, between two electrodes and round an insulating obstacle.
# Paint over the image or change the numbers, then run: multirung solve electrodes.toml
version = 1

labels = "electrodes-labels.png"  # each pixel is a cell, and its colour picks a material
spacing = 0.0001                  # metres
output = "electrodes.png"         # also .npy, .tif or .vti, or a list of them

[materials.electrolyte]
colour = "#ffffff"
k = 1.5                           # siemens a metre

[materials.anode]
colour = "#ff0000"
value = 1                         # held at 1 volt
k = 1000

[materials.cathode]
colour = "#0000ff"
value = -1
k = 1000

[materials.obstacle]
colour = "#000000"
void = true                       # no current enters it

[materials.graphite]
colour = "#00ff00"
k = 100                           # conducts well, so it floats at nearly one potential
)";

Colour electrodes_at(double x, double y) {
  if (std::hypot(x - 0.26, y - 0.62) < 0.06) return red;
  if (std::hypot(x - 1.56, y - std::clamp(y, 0.26, 0.46)) < 0.025) return blue;
  const double along = 0.34 * (x - 0.8) + 0.94 * (y - 0.46);
  const double across = 0.94 * (x - 0.8) - 0.34 * (y - 0.46);
  if (std::hypot(along / 0.24, across / 0.09) < 1) return black;
  return std::hypot(x - 1.16, y - 0.74) < 0.1 ? green : white;
}

constexpr std::string_view wall =
    R"(# Temperature in an insulated wall that a concrete floor pierces to form a balcony: a thermal bridge.
# The image is a vertical section, with the outside on the left. Run: multirung solve wall.toml
version = 1

labels = "wall-labels.png"
spacing = 0.001                   # metres
output = "wall.png"

[materials.brick]
colour = "#ff0000"
k = 0.7                           # watts a metre and kelvin

[materials.mineral_wool]
colour = "#ffff00"
k = 0.04

[materials.concrete]
colour = "#000000"
k = 2.3

[sides]                           # axis 0 runs down the image and axis 1 across; unnamed sides insulate
axis1.low.robin = { h = 25, ambient = -5 }    # outside air
axis1.high.robin = { h = 7.7, ambient = 20 }  # the room
)";

Colour wall_at(double x, double y) {
  if (std::abs(y - 0.5) < 0.11) return black;
  return x > 0.12 && x < 0.34 ? yellow : red;
}

constexpr std::string_view dam =
    R"(# Groundwater head under a dam with a sheet pile, in ground that passes water more easily sideways.
# Run: multirung solve dam.toml
version = 1

labels = "dam-labels.png"
spacing = 0.05                    # metres
output = "dam.png"

[materials.sand]
colour = "#ffff00"
k = [1e-5, 4e-5]                  # metres a second: down the image, and across it

[materials.clay]
colour = "#ff0000"
k = 2e-7

[materials.reservoir]
colour = "#0000ff"
value = 6                         # metres of head
k = 1                             # open water offers no resistance

[materials.river]
colour = "#00ff00"
value = 1
k = 1

[materials.concrete_and_air]
colour = ["#000000", "#ffffff"]
void = true
)";

Colour dam_at(double x, double y) {
  constexpr double ground = 0.3;
  const bool body = y > 0.03 && y < ground + 0.04 && x > 0.9 && x < 1.0 + 1.2 * std::min(y, ground);
  const bool pile = y > ground && y < 0.62 && x > 0.9 && x < 0.92;
  if (body || pile) return black;
  if (y > ground) return std::hypot((x - 1.5) / 0.3, (y - 0.68) / 0.05) < 1 ? red : yellow;
  if (x < 1) return y > 0.06 ? blue : white;
  return y > ground - 0.04 ? green : white;
}

constexpr std::string_view fin =
    R"(# Temperature above the air's along a cooling fin, in one dimension: -k u'' + c u = 0.
# The exact answer is 80 cosh(m (0.1 - x)) / cosh(0.1 m), with m^2 = c / k. Run: multirung solve fin.toml
version = 1

shape = [200]                     # no field is an array, so the grid is given here
spacing = 0.0005                  # metres
k = 200                           # aluminium
c = 180000                        # heat transfer coefficient times perimeter, over cross-section
output = "fin.png"

[sides]
axis0.low.dirichlet = 80          # the root
axis0.high = "insulated"          # the tip

[solver]
tol = 1e-10
)";

constexpr std::string_view gyroid =
    R"(# Oxygen diffusing through a gyroid scaffold in three dimensions, and consumed on the way.
# The picture is the middle slice; open gyroid.vti in ParaView for the rest. Run: multirung solve gyroid.toml
version = 1

labels = "gyroid-labels.tif"      # a stack of 96 pages, as a CT scan would be
spacing = 1e-5                    # metres
output = ["gyroid.png", "gyroid.vti"]

[materials.tissue]
label = 0
k = 2e-9                          # diffusivity, in square metres a second
c = 0.002                         # rate of uptake, a second

[materials.scaffold]
label = 255
void = true

[sides]
axis0 = "periodic"
axis1 = "periodic"
axis2.low.dirichlet = 1           # fed from the left of the picture
)";

void draw_gyroid(const fs::path& path) {
  const Shape shape{96, 96, 144};
  constexpr double cells_a_period = 48;
  const auto phase = [](Index i) { return 2 * std::numbers::pi * static_cast<double>(i) / cells_a_period; };
  std::vector<std::uint8_t> labels(shape.count());
  for (Index cell = 0; cell < shape.count(); ++cell) {
    const double z = phase(cell / shape[2] / shape[1]);
    const double y = phase(cell / shape[2] % shape[1]);
    const double x = phase(cell % shape[2]);
    labels[cell] = std::sin(x) * std::cos(y) + std::sin(y) * std::cos(z) + std::sin(z) * std::cos(x) > 0.8 ? 255 : 0;
  }
  io::write_tiff(path, {labels.data(), shape});
}

constexpr std::string_view heatsink =
    R"(# A chip warms its heat sink for a minute, and is then turned up for ten seconds.
# The picture is the last state; open heatsink.pvd in ParaView for the rest. Run: multirung heat heatsink.toml
version = 1

labels = "heatsink-labels.png"    # a section, 64 mm by 36
spacing = 1e-4                    # metres
initial = 25                      # degrees Celsius
output = "heatsink.png"

[time]
dt = 1                            # seconds
end = 70
every = 5

[materials.aluminium]
colour = "#000000"
k = 200                           # W / (m K)
rho = 2.43e6                      # density times specific heat, J / (m^3 K)

[materials.paste]
colour = "#ffff00"
k = 5
rho = 2e6

[materials.chip]
colour = "#ff0000"
k = 130
rho = 1.63e6
f = { times = [0, 60, 60], values = [1e8, 1e8, 2e8] }    # W / m^3; a time given twice is a jump

[materials.air]
colour = "#ffffff"
value = 25
k = 0.01                          # half a cell of it is a film of h = 2 k / spacing = 200 W / (m^2 K)

[materials.board]
colour = "#00ff00"
void = true
)";

Colour heatsink_at(double x, double y) {
  const double across = 36 * x - 32;  // In millimetres, from the middle and from the top.
  const double down = 36 * y;
  if (down > 32) return std::abs(across) > 8 || down > 34.3 ? green : down < 32.3 ? yellow : red;
  const bool in_fin = down > 2 && std::abs(std::remainder(across, 5.8)) < 0.8;
  return std::abs(across) < 29.8 && (in_fin || down > 27) ? black : white;
}

constexpr std::array<Showcase, 6> showcases{{
    {"electrodes", "2D: potential between two electrodes, round an obstacle", electrodes, "electrodes-labels.png",
     [](const fs::path& path) { draw(path, 720, 1280, electrodes_at); }},
    {"wall", "2D: a thermal bridge, with three materials and Robin sides", wall, "wall-labels.png",
     [](const fs::path& path) { draw(path, 800, 480, wall_at); }},
    {"dam", "2D: seepage under a dam, with k that differs by axis", dam, "dam-labels.png",
     [](const fs::path& path) { draw(path, 480, 1080, dam_at); }},
    {"fin", "1D: a cooling fin, from constants alone", fin},
    {"gyroid", "3D: diffusion and uptake in a periodic scaffold, from a TIFF stack", gyroid, "gyroid-labels.tif",
     draw_gyroid},
    {"heatsink", "2D, in time: a chip warms its heat sink", heatsink, "heatsink-labels.png",
     [](const fs::path& path) { draw(path, 360, 640, heatsink_at); }, true},
}};

}  // namespace

std::span<const Showcase> gallery() { return showcases; }

}  // namespace multirung::cli
