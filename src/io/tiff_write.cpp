#include "io/dtype.hpp"
#include "io/shared_file.hpp"
#include "io/tiff.hpp"
#include "io/tiff_handle.hpp"

namespace multirung::io {
namespace {

int sample_format(const Dtype& dtype) {
  if (dtype.kind == 'f') return SAMPLEFORMAT_IEEEFP;
  return dtype.kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_UINT;
}

}  // namespace

void write_tiff(const std::filesystem::path& path, const Field& values, const Part& part) {
  const Shape& shape = part.whole();
  const Dtype dtype = dtype_of(values.type());
  const Index columns = shape[shape.rank() - 1];
  const Index rows = shape.rank() > 1 ? shape[shape.rank() - 2] : 1;
  const Index pages = shape.count() / (rows * columns);
  const Index page_size = rows * columns * dtype.size;
  // More programs read classic TIFF, but its offsets have 32 bits.
  constexpr Index directory_size = 256;
  const bool big = pages * (page_size + directory_size) >= Index{1} << 32;

  write_pages(path, part, values, [&](const std::filesystem::path& temporary) {
    const TiffSkeleton handle(temporary, big);
    std::vector<Index> starts;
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
      starts.push_back(handle.skip_strip(page_size));
      check_tiff(TIFFWriteDirectory(handle.get()) == 1);
    }
    return starts;
  });
}

}  // namespace multirung::io
