#include "io/dtype.hpp"
#include "io/output_file.hpp"
#include "io/tiff.hpp"
#include "io/tiff_handle.hpp"

namespace multirung::io {
namespace {

int sample_format(const Dtype& dtype) {
  if (dtype.kind == 'f') return SAMPLEFORMAT_IEEEFP;
  return dtype.kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

}  // namespace

void write_tiff(const std::filesystem::path& path, const Field& values) {
  const Shape& shape = values.shape();
  const Dtype dtype = dtype_of(values.type());
  const Index columns = shape[shape.rank() - 1];
  const Index rows = shape.rank() > 1 ? shape[shape.rank() - 2] : 1;
  const Index pages = shape.count() / (rows * columns);
  const Index page_size = rows * columns * dtype.size;
  // More programs read classic TIFF, but its offsets have 32 bits.
  constexpr Index directory_size = 256;
  const bool big = pages * (page_size + directory_size) >= Index{1} << 32;

  replace_file(path, [&](const std::filesystem::path& temporary) {
    const TiffHandle handle = create_tiff(temporary, big);
    const auto set = [&](std::uint32_t tag, Index value) {
      check_tiff(TIFFSetField(handle.get(), tag, static_cast<std::uint32_t>(value)) == 1);
    };
    for (Index page = 0; page < pages; ++page) {
      set(TIFFTAG_IMAGEWIDTH, columns);
      set(TIFFTAG_IMAGELENGTH, rows);
      set(TIFFTAG_ROWSPERSTRIP, rows);
      set(TIFFTAG_SAMPLESPERPIXEL, 1);
      set(TIFFTAG_BITSPERSAMPLE, 8 * dtype.size);
      set(TIFFTAG_SAMPLEFORMAT, sample_format(dtype));
      set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
      set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
      // libtiff only reads a raw strip, despite the type of its pointer.
      auto* strip = const_cast<std::byte*>(values.data() + page * page_size);
      check_tiff(TIFFWriteRawStrip(handle.get(), 0, strip, page_size) == page_size);
      check_tiff(TIFFWriteDirectory(handle.get()) == 1);
    }
  });
}

}  // namespace multirung::io
