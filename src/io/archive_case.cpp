#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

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
  explicit ArchiveReader(const NpzArchive& archive) {
    for (const std::string& key : archive.keys()) {
      if (key == "sides") refuse("an archive cannot hold 'sides'; give them in a .toml file that names its arrays");
      if (std::count(known_keys.begin(), known_keys.end(), key) == 0) {
        refuse("unknown array '{}'; the names are {}", key, fmt::join(known_keys, ", "));
      }
    }
    for (const std::string& key : archive.keys()) arrays_[key] = archive.read(key);
  }

  Case read() && {
    Problem& problem = case_.problem;
    with("cells", [&](const Array& array) { problem.cells = on_grid(array); });
    with("c", [&](const Array& array) { problem.c = on_grid(array); });
    with("f", [&](const Array& array) { case_.sources.f = on_grid(array); });
    with("value", [&](const Array& array) { case_.sources.value = on_grid(array); });
    with("guess", [&](const Array& array) { case_.sources.guess = on_grid(array); });
    with("rho", [&](const Array& array) { case_.transient.rho = on_grid(array); });
    with("initial", [&](const Array& array) { case_.transient.initial = on_grid(array); });
    with("tol", [&](const Array& array) { case_.options.tol = one_number(array); });
    with("max_iterations", [&](const Array& array) { case_.options.max_iterations = whole(one_number(array)); });
    with("spacing", [&](const Array& array) {
      problem.spacing = per_axis_numbers(array);
      if (rank_ == 0 && problem.spacing.size() > 1) rank_ = static_cast<int>(problem.spacing.size());
    });
    with("shape", [&](const Array& array) {
      Extents extents;
      for (const double extent : per_axis_numbers(array)) extents.push_back(whole(extent));
      problem.shape = Shape(extents);
      rank_ = problem.shape.rank();
    });
    problem.k = per_axis_fields("k");
    problem.faces = per_axis_fields("faces");
    problem.shape = case_.find_shape();
    return std::move(case_);
  }

 private:
  template <class Use>
  void with(const std::string& key, const Use& use) {
    if (arrays_.contains(key)) within(key, [&] { use(arrays_.at(key)); });
  }

  Field on_grid(const Array& array) {
    rank_ = std::max(rank_, array.rank());
    return case_.keep(array);
  }

  /// NumPy saves a tuple of constants or of like arrays as one array, with the tuple along its first axis.
  [[nodiscard]] bool is_tuple(const Array& array) const {
    if (rank_ == 0) return array.rank() > Shape::max_rank;
    return (array.rank() == rank_ + 1 || (array.rank() == 1 && rank_ > 1)) && array.extents.front() == rank_;
  }

  std::vector<Field> per_axis_fields(const std::string& name) {
    std::vector<Field> fields;
    for (int axis = 0; axis < Shape::max_rank; ++axis) {
      with(fmt::format("{}_{}", name, axis), [&](const Array& array) {
        if (std::ssize(fields) != axis) refuse("{}_{} is missing", name, fields.size());
        fields.push_back(on_grid(array));
      });
    }
    if (fields.size() == 1 && rank_ > 1) refuse("{0}_0 is there but {0}_1 is missing", name);
    with(name, [&](const Array& array) {
      if (!fields.empty()) refuse("give either {0} or {0}_0, {0}_1 and so on", name);
      if (rank_ == 0 && array.rank() == 3 && array.extents.front() == 2) {
        refuse("it may be one array of three axes, or one for each of two axes; add the grid's 'shape'");
      }
      if (!is_tuple(array)) return fields.push_back(case_.keep(array));
      for (Index axis = 0; axis < array.extents.front(); ++axis) fields.push_back(case_.keep(array.slice(0, axis)));
    });
    return fields;
  }

  std::map<std::string, Array> arrays_;
  Case case_;
  /// The number of axes, or 0 until an array shows it.
  int rank_ = 0;
};

}  // namespace

Case read_archive_case(const std::filesystem::path& path) {
  return within(path.string(), [&] { return ArchiveReader(NpzArchive(map_file(path))).read(); });
}

}  // namespace multirung::io
