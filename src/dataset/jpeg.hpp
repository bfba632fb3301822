// JPEG images, through libjpeg.
#pragma once

#include <string_view>

#include "io/array.hpp"

namespace multirung::io {

constexpr std::string_view jpeg_signature = "\xFF\xD8\xFF";

struct Jpeg {
  /// Grey, or red, green and blue, on the axes of `SampleAxis`.
  Array samples;
  /// The image's EXIF block, if it has one.
  std::string exif;
};

/// A large image is decoded at a half, a quarter or an eighth of its size, if both sides keep `enough` pixels.
Jpeg decode_jpeg(const Bytes& file, Index enough);

}  // namespace multirung::io
