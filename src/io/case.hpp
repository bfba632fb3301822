// Everything that a problem file or an archive says about one solve.
#pragma once

#include <filesystem>
#include <multirung/solver.hpp>
#include <string>
#include <vector>

#include "io/part.hpp"
#include "io/timeline.hpp"

namespace multirung::io {

/// How much of the grid one material fills.
struct MaterialShare {
  std::string name;
  double fraction = 0;
};

/// What only a run through time needs.
struct Transient {
  Field rho = 1.0;
  Field initial;
  double start = 0;
  std::optional<double> dt;
  std::optional<double> end;
  /// The time between frames.
  std::optional<double> every;
  std::string scheme = HeatOptions().scheme;
  std::optional<std::filesystem::path> series;
  Timeline timeline;
};

struct Case {
  /// The arrays below are of this part.
  Part part;
  /// Its `shape` is always set.
  Problem problem;
  /// What varies in time is here as it is at the start.
  Sources sources;
  Transient transient;
  SetupOptions setup;
  SolveOptions options;
  /// The labels of the problem's image, if it has one, and their fractions, for people to read.
  std::string labels;
  std::vector<MaterialShare> materials;
  /// The files and folders that were read.
  std::vector<std::filesystem::path> inputs;
  /// The files that a problem file asks for.
  std::vector<std::filesystem::path> outputs;
  /// The memory that the fields view.
  std::vector<Array> arrays;

  /// A view of an array of numbers, valid as long as this case.
  Field keep(const Array& array);
  /// For a file that states it.
  void set_shape(const Shape& whole);
  /// Sets it as `grid_shape` does, with the arrays of a run through time too.
  void find_shape();
};

/// Reads a .npz archive or a .toml problem file.
Case read_case(const std::filesystem::path& path, const Communicator& ranks = {});

/// An archive whose arrays are named as the arguments of `multirung.solve` in Python.
Case read_archive_case(const std::filesystem::path& path, const Communicator& ranks);

/// The format of docs/problem-files.md.
Case read_problem_file(const std::filesystem::path& path, const Communicator& ranks);

}  // namespace multirung::io
