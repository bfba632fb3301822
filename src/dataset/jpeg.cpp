#include "dataset/jpeg.hpp"

#include <cstdio>  // jpeglib.h needs it first.

#include <jerror.h>
#include <jpeglib.h>

#include <algorithm>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

[[noreturn]] void on_jpeg_error(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  refuse("damaged JPEG: {}", message.data());
}

/// Where pixels are lost, libjpeg only warns and fills them in.
void on_jpeg_message(j_common_ptr jpeg, int level) {
  constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM, JWRN_NOT_SEQUENTIAL};
  if (level < 0 && !std::ranges::contains(harmless, jpeg->err->msg_code)) on_jpeg_error(jpeg);
}

struct JpegReader {
  JpegReader() {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = on_jpeg_error;
    errors.emit_message = on_jpeg_message;
    jpeg_create_decompress(&jpeg);
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg); }

  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
};

/// Inks are stored inverted, as Photoshop began: 255 is none.
void inks_to_rgb(const JSAMPLE* inks, Index pixels, JSAMPLE* rgb) {
  for (Index pixel = 0; pixel < pixels; ++pixel, inks += 4) {
    for (int channel = 0; channel < 3; ++channel) *rgb++ = static_cast<JSAMPLE>((inks[channel] * inks[3] + 127) / 255);
  }
}

}  // namespace

Jpeg decode_jpeg(const Bytes& file, Index enough) {
  constexpr Index most_pixels = Index{1} << 28;
  JpegReader reader;
  jpeg_decompress_struct& jpeg = reader.jpeg;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  if (Index{jpeg.image_height} * jpeg.image_width > most_pixels) {
    refuse("its {} by {} pixels are more than the limit of {}", jpeg.image_height, jpeg.image_width, most_pixels);
  }
  std::string exif;
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr && exif.empty(); marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with("Exif")) exif = block;
  }
  const Index shorter_side = std::min(jpeg.image_height, jpeg.image_width);
  jpeg.scale_denom = std::bit_floor(static_cast<unsigned>(std::clamp<Index>(shorter_side / enough, 1, 8)));
  jpeg_start_decompress(&jpeg);

  const bool has_inks = jpeg.out_color_space == JCS_CMYK;
  const Extents extents{1, jpeg.output_height, jpeg.output_width, has_inks ? 3 : jpeg.output_components};
  const Index row_size = extents[2] * extents[3];
  const Buffer<JSAMPLE> samples(element_count(extents));
  std::vector<JSAMPLE> inks(has_inks ? 4 * extents[2] : 0);
  for (Index row = 0; row < extents[1]; ++row) {
    JSAMPROW to = has_inks ? inks.data() : samples.data() + row * row_size;
    jpeg_read_scanlines(&jpeg, &to, 1);
    if (has_inks) inks_to_rgb(inks.data(), extents[2], samples.data() + row * row_size);
  }
  return {Array(samples, extents), exif};
}

}  // namespace multirung::io
