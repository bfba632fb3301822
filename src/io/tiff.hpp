// TIFF images and stacks, through libtiff.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/part.hpp"

namespace multirung::io {

/// Classic TIFF or BigTIFF, in either byte order.
bool has_tiff_signature(std::string_view file);

/// The stored samples of every page, on the axes of `SampleAxis`. Thumbnails are left out.
/// The crop is of those axes.
Array decode_tiff(const Bytes& file, const Crop& crop = {});

/// Writes one uncompressed page for each slice of `values`, which must be contiguous and in C order.
void write_tiff(const std::filesystem::path& path, const Field& values, const Part& part);

inline void write_tiff(const std::filesystem::path& path, const Field& values) {
  write_tiff(path, values, Part::all_of(values.shape()));
}

}  // namespace multirung::io
