#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/case.hpp"
#include "io/npz.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr std::array<std::string_view, 19> known_keys{
    "cells", "f",   "value",   "k",       "c",       "spacing", "guess",          "shape", "faces",  "k_0",
    "k_1",   "k_2", "faces_0", "faces_1", "faces_2", "tol",     "max_iterations", "rho",   "initial"};

std::vector<double> per_axis_numbers(const Array& array) {
  if (array.rank() > 1 || element_count(array.extents) > Shape::max_rank) {
    refuse("expected one number, or one for each axis, but its shape is {}", to_string(array.extents));
  }
  return to_vector(array);
}

double one_number(const Array& array) {
  if (element_count(array.extents) != 1) refuse("expected one number, but its shape is {}", to_string(array.extents));
  return to_vector(array).front();
}

int whole(double number) {
  if (number != std::floor(number) || number < 0 || number > std::numeric_limits<int>::max()) {
    refuse("{} is not a count", number);
  }
  return static_cast<int>(number);
}

class ArchiveReader {
 public:
  ArchiveReader(NpzArchive file, const Communicator& ranks) : archive_(std::move(file)) {
    case_.part = Part(ranks);
    for (const std::string& key : archive_.keys()) {
      if (key == "sides") refuse("an archive cannot hold 'sides'; give them in a .toml file that names its arrays");
      if (!std::ranges::contains(known_keys, key)) {
        refuse("unknown array '{}'; the names are {}", key, fmt::join(known_keys, ", "));
      }
    }
  }

  Case read() && {
    Problem& problem = case_.problem;
    const Crop cells = case_.part.cells();
    with("cells", cells, [&](const Array& array) { problem.cells = on_grid(array); });
    with("c", cells, [&](const Array& array) { problem.c = on_grid(array); });
    with("f", cells, [&](const Array& array) { case_.sources.f = on_grid(array); });
    with("value", cells, [&](const Array& array) { case_.sources.value = on_grid(array); });
    with("guess", cells, [&](const Array& array) { case_.sources.guess = on_grid(array); });
    with("rho", cells, [&](const Array& array) { case_.transient.rho = on_grid(array); });
    with("initial", cells, [&](const Array& array) { case_.transient.initial = on_grid(array); });
    with("tol", {}, [&](const Array& array) { case_.options.tol = one_number(array); });
    with("max_iterations", {}, [&](const Array& array) { case_.options.max_iterations = whole(one_number(array)); });
    with("spacing", {}, [&](const Array& array) {
      problem.spacing = per_axis_numbers(array);
      if (rank_ == 0 && problem.spacing.size() > 1) rank_ = static_cast<int>(problem.spacing.size());
    });
    with("shape", {}, [&](const Array& array) {
      Extents extents;
      for (const double extent : per_axis_numbers(array)) extents.push_back(whole(extent));
      case_.set_shape(Shape(extents));
      rank_ = problem.shape.rank();
    });
    problem.k = per_axis_fields("k", [&](int) { return case_.part.cells(); });
    problem.faces = per_axis_fields("faces", [&](int axis) { return case_.part.faces(axis); });
    case_.find_shape();
    return std::move(case_);
  }

 private:
  template <class Use>
  void with(const std::string& key, const Crop& crop, const Use& use) {
    if (!std::ranges::contains(archive_.keys(), key)) return;
    const Array array = archive_.read(key, crop);
    within(key, [&] { use(array); });
  }

  Field on_grid(const Array& array) {
    rank_ = std::max(rank_, array.rank());
    return case_.keep(array);
  }

  /// NumPy saves a tuple of constants or of like arrays as one array, with the tuple along its first axis.
  [[nodiscard]] bool is_tuple(const Extents& extents) const {
    const Index rank = std::ssize(extents);
    if (rank_ == 0) return rank > Shape::max_rank;
    return (rank == rank_ + 1 || (rank == 1 && rank_ > 1)) && extents.front() == rank_;
  }

  std::vector<Field> per_axis_fields(const std::string& name, const std::function<Crop(int)>& crop_for) {
    std::vector<Field> fields;
    for (int axis = 0; axis < Shape::max_rank; ++axis) {
      with(fmt::format("{}_{}", name, axis), crop_for(axis), [&](const Array& array) {
        if (std::ssize(fields) != axis) refuse("{}_{} is missing", name, fields.size());
        fields.push_back(on_grid(array));
      });
    }
    if (fields.size() == 1 && rank_ > 1) refuse("{0}_0 is there but {0}_1 is missing", name);
    bool holds_tuple = false;
    const auto choose = [&](const Extents& extents) {
      if (!fields.empty()) refuse("give either {0} or {0}_0, {0}_1 and so on", name);
      if (rank_ == 0 && extents.size() == 3 && extents.front() == 2) {
        refuse("it may be one array of three axes, or one for each of two axes; add the grid's 'shape'");
      }
      holds_tuple = is_tuple(extents);
      return crop_for(0).of(extents, holds_tuple ? 1 : 0, 0);
    };
    with(name, {choose, case_.part.ranks()}, [&](const Array& array) {
      if (!holds_tuple) return fields.push_back(case_.keep(array));
      for (Index axis = 0; axis < array.extents.front(); ++axis) fields.push_back(case_.keep(array.slice(0, axis)));
    });
    return fields;
  }

  NpzArchive archive_;
  Case case_;
  /// The number of axes, or 0 until an array shows it.
  int rank_ = 0;
};

}  // namespace

Case read_archive_case(const std::filesystem::path& path, const Communicator& ranks) {
  return within(path.string(),
                [&] { return ArchiveReader(NpzArchive(map_file(path, ranks.size() == 1)), ranks).read(); });
}

}  // namespace multirung::io
