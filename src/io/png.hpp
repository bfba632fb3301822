// PNG images, through libpng.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "io/array.hpp"

namespace multirung::io {

constexpr std::string_view png_signature = "\x89PNG";

/// The stored samples, on the axes of `SampleAxis`. No gamma or colour profile is applied.
Array decode_png(const Bytes& file);

/// Writes opaque pixels, row by row from the top.
void write_png(const std::filesystem::path& path, std::span<const Colour> pixels, Index rows, Index columns);

}  // namespace multirung::io
