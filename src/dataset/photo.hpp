// A picture as a viewer shows it: upright, in its true colours, over white, and at any size.
#pragma once

#include <filesystem>
#include <limits>

#include "io/array.hpp"

namespace multirung::io {

/// Whether the name or the first bytes are those of an image, in a format that is read or not.
bool is_photo(const std::filesystem::path& path);

class Photo {
 public:
  /// From a PNG, JPEG or TIFF file. Detail may be dropped that is too fine for `longest_side` pixels.
  explicit Photo(const Bytes& file, Index longest_side = std::numeric_limits<int>::max());

  [[nodiscard]] Index rows() const { return rows_.count; }
  [[nodiscard]] Index columns() const { return columns_.count; }

  /// Stretched to fit, by a triangle filter as wide as the larger pixel. The axes are rows, columns and channels, of
  /// which there is one if the picture is grey, and else three. Values run from 0 to 255, and are uint8 unless the
  /// file has 16 bits a sample.
  [[nodiscard]] Array resampled(Index rows, Index columns) const;

 private:
  struct Axis {
    Index count = 0;
    Index stride = 0;
  };

  void turn_upright(int orientation);
  [[nodiscard]] std::array<float, 3> colour_at(Index row, Index column) const;

  Array samples_;
  Axis rows_;
  Axis columns_;
  Index origin_ = 0;
};

}  // namespace multirung::io
