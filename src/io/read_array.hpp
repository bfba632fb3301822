// One call that reads any array or image.
#pragma once

#include <filesystem>
#include <string>

#include "io/array.hpp"

namespace multirung::io {

/// A format ignores the options that it has no use for, so one set serves for files of several kinds.
struct ReadOptions {
  /// Which array of a .npz archive to read. It may be empty if there is only one.
  std::string key{};
  /// Those of a raw volume, which has no header and is in C order. See `parse_dtype`.
  Extents shape{};
  std::string dtype{};
  Crop crop{};
};

/// Reads .npy, .npz, PNG, TIFF, a raw volume or a folder of slices. The contents decide the format, not the name.
/// Images give the labels of `pixel_labels`. Bad files raise std::invalid_argument, which names the path and the cause.
Array read_array(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same for a file that is already in memory.
Array decode_array(const Bytes& file, const ReadOptions& options = {});

}  // namespace multirung::io
