#include "cli/slice_options.hpp"

#include "io/refuse.hpp"

namespace multirung::cli {

std::vector<Option> SliceOptions::options(std::string_view usual) {
  return {
      {"--slice-axis", "AXIS", fmt::format("The axis that a picture of a 3D grid cuts (default: {})", usual), &axis_},
      {"--slice", "INDEX", "The slice along that axis (default: the middle)", &index_}};
}

io::Section SliceOptions::section(const Shape& shape, int usual_axis) const {
  const int axis = axis_.value_or(usual_axis);
  if (!axis_ && !index_) return {axis};
  if (shape.rank() != 3) io::refuse("only a 3D grid has slices, and this one is {}", to_string(shape));
  if (axis < 0 || axis > 2) io::refuse("--slice-axis must be 0, 1 or 2, not {}", axis);
  if (index_ && (*index_ < 0 || *index_ >= shape[axis])) {
    io::refuse("--slice must be from 0 to {} on axis {}, not {}", shape[axis] - 1, axis, *index_);
  }
  return {axis, index_};
}

}  // namespace multirung::cli
