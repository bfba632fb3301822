#include "dataset/photo.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>
#include <set>

#include "dataset/jpeg.hpp"
#include "io/output_file.hpp"
#include "io/pixels.hpp"
#include "io/png.hpp"
#include "io/refuse.hpp"
#include "io/tiff.hpp"
#include "io/tiff_handle.hpp"

namespace multirung::io {
namespace {

using Rgb = std::array<float, 3>;

constexpr int upright = 1;

int exif_orientation(const std::string& block) {
  if (block.empty()) return upright;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()), exif_data_unref);
  if (!exif) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  const bool is_there = entry != nullptr && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2;
  return is_there ? exif_get_short(entry->data, exif_data_get_byte_order(exif.get())) : upright;
}

/// As a JPEG would hold it. A chunk is its length, its name, its data and a checksum.
std::string exif_of_png(std::string_view file) {
  for (std::size_t at = 8; at + 12 <= file.size();) {
    std::size_t length = 0;
    for (const unsigned char byte : file.substr(at, 4)) length = length << 8 | byte;
    if (file.substr(at + 4, 4) == "eXIf") return std::string("Exif\0\0", 6).append(file.substr(at + 8, length));
    at += length + 12;
  }
  return {};
}

/// The old pixels that make up a new one.
struct Footprint {
  template <class Pixel>
  [[nodiscard]] Rgb blend(const Pixel& pixel) const {
    Rgb sum{};
    for (Index i = 0; i < std::ssize(weights); ++i) {
      for (int channel = 0; channel < 3; ++channel) sum[channel] += weights[i] * pixel(first + i)[channel];
    }
    return sum;
  }

  Index first = 0;
  std::vector<float> weights;
};

std::vector<Footprint> footprints(Index old_count, Index new_count) {
  const double ratio = static_cast<double>(old_count) / static_cast<double>(new_count);
  const double radius = std::max(ratio, 1.0);
  std::vector<Footprint> all(new_count);
  for (Index i = 0; i < new_count; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) * ratio - 0.5;
    auto& [first, weights] = all[i];
    first = std::max<Index>(0, static_cast<Index>(std::floor(centre - radius)) + 1);
    for (Index old = first; old < old_count && static_cast<double>(old) < centre + radius; ++old) {
      weights.push_back(static_cast<float>(radius - std::abs(static_cast<double>(old) - centre)));
    }
    const auto total = static_cast<float>(std::accumulate(weights.begin(), weights.end(), 0.0));
    for (float& weight : weights) weight /= total;
  }
  return all;
}

template <class T>
Array pack_pixels(const std::vector<Rgb>& pixels, Index rows, Index columns) {
  const auto is_grey = [](const Rgb& c) { return c[0] == c[1] && c[1] == c[2]; };
  const Index channels = std::ranges::all_of(pixels, is_grey) ? 1 : 3;
  const Buffer<T> values(rows * columns * channels);
  T* to = values.data();
  for (const Rgb& pixel : pixels) {
    for (Index c = 0; c < channels; ++c)
      *to++ = static_cast<T>(std::is_integral_v<T> ? std::round(pixel[c]) : pixel[c]);
  }
  return {values, {rows, columns, channels}};
}

}  // namespace

bool is_photo(const std::filesystem::path& path) {
  static const std::set<std::string> known{".avif", ".bmp", ".dcm", ".gif", ".heic", ".jfif", ".jpe", ".jpeg",
                                           ".jpg",  ".pgm", ".png", ".ppm", ".tif",  ".tiff", ".webp"};
  if (known.contains(extension_of(path))) return true;
  if (std::error_code absent; !is_regular_file(path, absent)) return false;
  std::string start(12, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with(jpeg_signature) || start.starts_with(png_signature) || has_tiff_signature(start) ||
         start.starts_with("GIF8") || start.ends_with("WEBP");
}

Photo::Photo(const Bytes& file, Index longest_side) {
  int orientation = upright;
  if (file.text().starts_with(jpeg_signature)) {
    // With three pixels to each new one, the filter hides how the decoder shrank them.
    Jpeg jpeg = decode_jpeg(file, 3 * longest_side);
    samples_ = std::move(jpeg.samples);
    orientation = exif_orientation(jpeg.exif);
  } else if (file.text().starts_with(png_signature)) {
    samples_ = decode_png(file);
    orientation = exif_orientation(exif_of_png(file.text()));
  } else if (has_tiff_signature(file.text())) {
    samples_ = decode_tiff(file);
    orientation = tiff_tag<std::uint16_t>(open_tiff(file).get(), TIFFTAG_ORIENTATION).value_or(upright);
  } else {
    refuse("not a PNG, JPEG or TIFF image; convert it to one");
  }
  const Extents& extents = samples_.extents;
  if (extents[page_axis] > 1 || extents[channel_axis] > 4 ||
      (samples_.type != Type::uint8 && samples_.type != Type::uint16)) {
    refuse("it is not one page of grey or colour with up to 16 bits a sample; save such data as .npy");
  }
  rows_ = {extents[row_axis], samples_.byte_strides[row_axis]};
  columns_ = {extents[column_axis], samples_.byte_strides[column_axis]};
  turn_upright(orientation);
}

void Photo::turn_upright(int orientation) {
  const auto reverse = [&](Axis& axis) {
    origin_ += (axis.count - 1) * axis.stride;
    axis.stride = -axis.stride;
  };
  if (orientation < upright || orientation > 8) return;
  if (orientation >= 5) std::swap(rows_, columns_);
  const int mirrors = (orientation - 1) % 4;
  if (mirrors == 1 || mirrors == 2) reverse(columns_);
  if (mirrors == 2 || mirrors == 3) reverse(rows_);
}

Rgb Photo::colour_at(Index row, Index column) const {
  const std::byte* pixel = samples_.bytes.data() + origin_ + row * rows_.stride + column * columns_.stride;
  const Index channels = samples_.extents[channel_axis];
  const auto sample = [&](Index channel) {
    if (samples_.type == Type::uint8) return static_cast<float>(std::to_integer<int>(pixel[channel]));
    std::uint16_t deep = 0;
    std::memcpy(&deep, pixel + 2 * channel, 2);
    return static_cast<float>(deep) / 257;
  };
  Rgb colour{};
  float alpha = channels % 2 == 0 ? sample(channels - 1) : 255;
  if (channels == 1 && !samples_.palette.empty()) {
    const auto index = std::to_integer<std::size_t>(*pixel);
    if (index >= samples_.palette.size()) refuse("damaged: a pixel is not in its palette");
    for (int c = 0; c < 3; ++c) colour[c] = static_cast<float>(samples_.palette[index] >> (24 - 8 * c) & 0xFF);
    alpha = static_cast<float>(samples_.palette[index] & 0xFF);
  } else {
    for (int c = 0; c < 3; ++c) colour[c] = sample(channels >= 3 ? c : 0);
  }
  for (float& value : colour) value += (255 - value) * (255 - alpha) / 255;
  return colour;
}

Array Photo::resampled(Index rows, Index columns) const {
  const std::vector<Footprint> across = footprints(columns_.count, columns);
  const std::vector<Footprint> down = footprints(rows_.count, rows);
  std::vector<Rgb> line(columns_.count);
  std::vector<Rgb> narrowed(rows_.count * columns);
  for (Index row = 0; row < rows_.count; ++row) {
    for (Index column = 0; column < columns_.count; ++column) line[column] = colour_at(row, column);
    for (Index column = 0; column < columns; ++column) {
      narrowed[row * columns + column] = across[column].blend([&](Index old) { return line[old]; });
    }
  }
  std::vector<Rgb> pixels(rows * columns);
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      pixels[row * columns + column] = down[row].blend([&](Index old) { return narrowed[old * columns + column]; });
    }
  }
  return (samples_.type == Type::uint8 ? pack_pixels<std::uint8_t> : pack_pixels<float>)(pixels, rows, columns);
}

}  // namespace multirung::io
