// One call that reads any array or image.
#pragma once

#include <filesystem>
#include <string>

#include "io/array.hpp"

namespace multirung::io {

struct ReadOptions {
  /// Which array of a .npz archive to read. It may be empty if there is only one.
  std::string key{};
  /// These two make the file a raw volume: no header, C order. See `parse_dtype`.
  Extents shape{};
  std::string dtype{};
};

/// Reads .npy, .npz, PNG, TIFF, a raw volume or a folder of slices. The contents decide the format, not the name.
/// Images give the labels of `pixel_labels`. Bad files raise std::invalid_argument, which names the path and the cause.
Array read_array(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same for a file that is already in memory.
Array decode_array(const Bytes& file, const ReadOptions& options = {});

}  // namespace multirung::io
