// Where c is negative, u oscillates with the wave number sqrt(-c / k).
#pragma once

#include <multirung/field.hpp>
#include <string>

namespace multirung {

class Medium;

/// The shortest wave of a medium.
struct Waves {
  /// The share by which the grid lowers the eigenvalue of such a wave, if it runs along an axis.
  [[nodiscard]] double dispersion() const { return step * step / 12; }
  [[nodiscard]] double cells_in_a_wavelength() const;

  /// The phase that it gains over a cell, and over the grid's longest axis.
  double step = 0;
  double span = 0;
};

/// Throws std::invalid_argument if the grid is too coarse for them.
Waves measure_waves(const Medium& medium, const Field& c, double lowest_c);

/// Empty, unless the grid is so coarse that the answer is far from the differential equation's.
std::string resolution_warning(const Waves& waves);

}  // namespace multirung
