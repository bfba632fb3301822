#include "io/png.hpp"

#include <png.h>

#include "io/dtype.hpp"
#include "io/output_file.hpp"
#include "io/pixels.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) { refuse("damaged PNG: {}", message); }

void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

void on_read(png_structp png, png_bytep to, std::size_t size) {
  auto& unread = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (size > unread.size()) refuse("truncated: the PNG ends before its last pixel");
  std::memcpy(to, unread.data(), size);
  unread.remove_prefix(size);
}

struct Reader {
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning);
  png_infop info = png_create_info_struct(png);
};

std::vector<Colour> stored_palette(png_structp png, png_infop info) {
  png_colorp entries = nullptr;
  png_bytep alphas = nullptr;
  int entry_count = 0;
  int alpha_count = 0;
  png_get_PLTE(png, info, &entries, &entry_count);
  png_get_tRNS(png, info, &alphas, &alpha_count, nullptr);
  std::vector<Colour> palette(entry_count);
  for (int i = 0; i < entry_count; ++i) {
    palette[i] = make_colour(entries[i].red, entries[i].green, entries[i].blue, i < alpha_count ? alphas[i] : 255);
  }
  return palette;
}

}  // namespace

Array decode_png(const Bytes& file) {
  const Reader reader;
  png_structp png = reader.png;
  png_infop info = reader.info;
  if (info == nullptr) throw std::bad_alloc();
  std::string_view unread = file.text();
  png_set_read_fn(png, &unread, on_read);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(png, info);

  // libpng would pass over the later frames, in which imageio saves the slices of a volume.
  constexpr std::string_view animation_chunk("\0\0\0\10acTL", 8);
  if (file.text().substr(0, file.size() - unread.size()).contains(animation_chunk)) {
    refuse("it is an animated PNG; save a volume as a TIFF stack, a folder of slices or .npy");
  }
  const int bits = png_get_bit_depth(png, info);
  const Extents extents{1, png_get_image_height(png, info), png_get_image_width(png, info),
                        png_get_channels(png, info)};
  if (element_count(extents) * bits / 8 > file.size() * best_deflate_ratio) {
    refuse("truncated or damaged: {} bytes cannot hold the {} by {} pixels that it claims", file.size(),
           extents[row_axis], extents[column_axis]);
  }

  png_set_packing(png);
  if (std::endian::native == std::endian::little) png_set_swap(png);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const auto row_size = static_cast<Index>(png_get_rowbytes(png, info));
  const Buffer<png_byte> samples(extents[row_axis] * row_size);
  for (int pass = 0; pass < passes; ++pass) {
    for (Index row = 0; row < extents[row_axis]; ++row) png_read_row(png, samples.data() + row * row_size, nullptr);
  }
  png_read_end(png, nullptr);

  Array image(samples.bytes(), bits == 16 ? Type::uint16 : Type::uint8, extents);
  const bool indexed = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
  image.palette = indexed ? stored_palette(png, info) : grey_palette(bits);
  return image;
}

void write_png(const std::filesystem::path& path, std::span<const Colour> pixels, Index rows, Index columns) {
  const Buffer<png_byte> rgb(3 * rows * columns);
  png_byte* next = rgb.data();
  for (const Colour colour : pixels) {
    for (const int shift : {24, 16, 8}) *next++ = static_cast<png_byte>(colour >> shift);
  }
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(columns);
  image.height = static_cast<png_uint_32>(rows);
  image.format = PNG_FORMAT_RGB;
  replace_file(path, [&](const std::filesystem::path& temporary) {
    if (png_image_write_to_file(&image, temporary.c_str(), 0, rgb.data(), 0, nullptr) == 0) refuse("{}", image.message);
  });
}

}  // namespace multirung::io
