// Checks a problem and copies it into a Medium.
#pragma once

#include <string>

#include "grid/medium.hpp"

namespace multirung {

class MediumReader {
 public:
  MediumReader(Medium& medium, const Problem& problem, const Team& team)
      : medium_(medium), frame_(medium.frame), problem_(problem), team_(team) {}

  void read();

 private:
  using Conductivity = Medium::Conductivity;

  void read_axes();
  void read_cells();
  void read_k();
  /// Returns how many it made void.
  Index close_cells_without_k();
  void read_faces(int axis);
  void read_c();
  void find_scale();

  /// Copies a coefficient over a box of cells or faces, with 0 where `matters` fails, and refuses bad values.
  template <class Matters>
  Extremes copy(const FieldRows& values, const std::string& name, const Triple& box, double* to, Sign sign,
                Matters matters) const;

  Medium& medium_;
  const Frame& frame_;
  const Problem& problem_;
  const Team& team_;
  std::array<Extremes, 3> k_range_;
  Extremes c_range_;
};

}  // namespace multirung
