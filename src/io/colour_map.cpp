#include "io/colour_map.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace multirung::io {
namespace {

unsigned to_srgb(double linear) {
  const double light = std::clamp(linear, 0.0, 1.0);
  return std::lround(255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055));
}

/// Björn Ottosson's Oklab space, in which distance follows perceived difference, in polar form.
Colour from_oklch(double lightness, double chroma, double hue_degrees) {
  const double a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return make_colour(to_srgb(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
                     to_srgb(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
                     to_srgb(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s));
}

}  // namespace

Colour heat_colour(double position) {
  constexpr int steps = 1024;
  static const auto table = [] {
    std::array<Colour, steps + 1> colours{};
    for (int step = 0; step <= steps; ++step) {
      const double t = static_cast<double>(step) / steps;
      colours[step] = from_oklch(0.25 + 0.70 * t, 0.10 + 0.06 * std::sin(std::numbers::pi * t), 262 + 200 * t);
    }
    return colours;
  }();
  return table[std::lround(steps * std::clamp(position, 0.0, 1.0))];
}

Colour blend(Colour from, Colour to, double share) {
  const auto channel = [&](int shift) {
    return static_cast<unsigned>(std::lround(std::lerp(from >> shift & 255, to >> shift & 255, share)));
  };
  return make_colour(channel(24), channel(16), channel(8));
}

}  // namespace multirung::io
