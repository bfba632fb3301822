// Checks a problem and copies it into a Medium.
#pragma once

#include <string>

#include "grid/medium.hpp"
#include "grid/side_reader.hpp"

namespace multirung {

/// The values of a coefficient. `least` and `most` are among the positive ones.
struct Extremes {
  MULTIRUNG_ANYWHERE void include(double value) {
    has_invalid |= !std::isfinite(value);
    lowest = smaller(value, lowest);
    has_zero |= value == 0;
    ++count;
    if (!(value > 0)) return;
    least = smaller(value, least);
    most = larger(value, most);
    sum += value;
  }

  MULTIRUNG_ANYWHERE void operator+=(const Extremes& other) {
    least = smaller(least, other.least);
    most = larger(most, other.most);
    lowest = smaller(lowest, other.lowest);
    sum += other.sum;
    count += other.count;
    has_zero |= other.has_zero;
    has_invalid |= other.has_invalid;
  }

  double least = infinite<double>;
  double most = 0;
  double lowest = 0;  ///< The most negative, if any is.
  double sum = 0;
  Index count = 0;
  bool has_zero = false;
  bool has_invalid = false;  ///< Whether one is not finite.
};

/// Which cells or faces a coefficient has a meaning in.
struct Meaningful {
  [[nodiscard]] MULTIRUNG_KERNEL bool at(Index place) const {
    return (kinds[place] & mask) != 0 && kinds[place - step] != void_cell;
  }

  const std::uint8_t* kinds;
  std::uint8_t mask = free_cell | fixed_cell;
  Index step = 0;  ///< To the cell on a face's other side.
};

class MediumReader {
 public:
  MediumReader(Medium& medium, const Problem& problem)
      : medium_(medium), frame_(medium.frame), problem_(problem), team_(medium.team()) {}

  void read();

 private:
  using Conductivity = Medium::Conductivity;

  void require_same_on_ranks() const;
  void read_axes();
  void read_cells();
  void read_k();
  void read_faces(int axis);
  void require_equal_ends(int axis, const GivenFaces& faces, const Buffer<double>& array) const;
  void read_c();
  void find_scale();

  /// Copies a coefficient over a box of cells or faces to `shift` places on in an array, with 0 where it has no
  /// meaning. Refuses bad values.
  [[nodiscard]] Extremes copy(const Field& field, const std::string& name, const Triple& box, const Buffer<double>& to,
                              Sign sign, const Meaningful& meaningful, Index shift = 0) const;

  Medium& medium_;
  const Frame& frame_;
  const Problem& problem_;
  const Team& team_;
  std::array<Extremes, 3> k_range_;
  Extremes c_range_;
};

}  // namespace multirung
