// Everything that a problem file or an archive says about one solve.
#pragma once

#include <filesystem>
#include <multirung/solver.hpp>
#include <string>
#include <vector>

#include "io/array.hpp"

namespace multirung::io {

/// How much of the grid one material fills.
struct MaterialShare {
  std::string name;
  double fraction = 0;
};

struct Case {
  /// Its `shape` is always set.
  Problem problem;
  Sources sources;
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
};

/// Reads a .npz archive or a .toml problem file.
Case read_case(const std::filesystem::path& path);

/// An archive whose arrays are named as the arguments of `multirung.solve` in Python.
Case read_archive_case(const std::filesystem::path& path);

/// The format of docs/problem-files.md.
Case read_problem_file(const std::filesystem::path& path);

}  // namespace multirung::io
