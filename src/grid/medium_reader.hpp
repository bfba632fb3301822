// Checks a problem and copies it into a Medium.
#pragma once

#include <string>

#include "grid/medium.hpp"

namespace multirung {

class MediumReader {
 public:
  MediumReader(Medium& medium, const Problem& problem, const Team& team)
      : medium_(medium), problem_(problem), team_(team) {}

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
  void read_side(int axis, int end, const Condition& condition);
  /// Refuses a bad value at `place` along the side's axis, where the side's cell is free.
  void check_layer(const Side& side, const FieldRows& values, const std::string& name, Index place,
                   bool may_be_negative) const;
  void find_scale();

  /// Copies a coefficient over a box of cells or faces, with 0 where `matters` fails, and refuses bad values.
  template <class Matters>
  Extremes copy(const FieldRows& values, const std::string& name, const Triple& box, double* to, Matters matters) const;

  template <class T>
  void wrap(T* array) const;

  /// The entry of a list that holds one for all axes or one for each.
  template <class T>
  const T& entry(const std::vector<T>& list, int axis) const {
    return list[list.size() == 1 ? 0 : medium_.frame.array_axis(axis)];
  }
  [[nodiscard]] std::string name_of(const std::string& list, std::size_t entries, int axis) const;
  [[nodiscard]] Sides sides_of(int axis) const {
    return problem_.sides.empty() ? Sides{} : entry(problem_.sides, axis);
  }

  Medium& medium_;
  const Problem& problem_;
  const Team& team_;
  std::array<FieldRows, 3> faces_;
  std::array<Extremes, 3> k_range_;
  Extremes c_range_;
  Extremes side_range_;
};

}  // namespace multirung
