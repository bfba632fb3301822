#include "io/tiff.hpp"

#include <tiffio.h>

#include "fixtures.hpp"

namespace multirung::io {
namespace {

constexpr Index rows = 19;
constexpr Index columns = 21;
constexpr Index page_cells = rows * columns;

struct Encoding {
  std::string mode = "w";
  int bits = 8;
  int compression = COMPRESSION_NONE;
  bool tiled = false;
  int photometric = PHOTOMETRIC_MINISBLACK;
  std::string description{};
};

/// The samples of a block that may reach past the page, as libtiff takes them.
std::vector<std::uint8_t> block(const double* page, Index top, Index left, Index height, Index width, int bits) {
  std::vector<std::uint8_t> bytes;
  for (Index row = top; row < top + height; ++row) {
    std::vector<double> samples(width);
    if (row < rows) std::copy_n(page + row * columns + left, std::min(width, columns - left), samples.begin());
    std::vector<std::uint8_t> packed = pack_bits(samples, bits);
    if (bits % 8 == 0 && std::endian::native == std::endian::little) {
      for (auto word = packed.begin(); word != packed.end(); word += bits / 8) std::reverse(word, word + bits / 8);
    }
    bytes.insert(bytes.end(), packed.begin(), packed.end());
  }
  return bytes;
}

void write_page(TIFF* tiff, const double* page, const Encoding& encoding) {
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, int{rows});
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, int{columns});
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, encoding.bits);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, encoding.compression);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, encoding.photometric);
  if (!encoding.description.empty()) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, encoding.description.c_str());
  if (encoding.photometric == PHOTOMETRIC_PALETTE) {
    const std::vector<std::uint16_t> full(256, 0xffff);
    const std::vector<std::uint16_t> none(256, 0);
    TIFFSetField(tiff, TIFFTAG_COLORMAP, full.data(), none.data(), none.data());
  }
  constexpr int side = 16;
  TIFFSetField(tiff, encoding.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, side);
  if (encoding.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, side);
  const Index width = encoding.tiled ? side : columns;
  std::uint32_t index = 0;
  for (Index top = 0; top < rows; top += side) {
    for (Index left = 0; left < columns; left += width) {
      auto bytes =
          block(page, top, left, encoding.tiled ? side : std::min<Index>(side, rows - top), width, encoding.bits);
      (encoding.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, index++, bytes.data(), std::ssize(bytes));
    }
  }
  TIFFWriteDirectory(tiff);
}

class Tiff : public InFolder {
 protected:
  std::string write(const std::vector<double>& values, const Encoding& encoding) {
    const fs::path path = folder / "stack.tif";
    TIFF* tiff = TIFFOpen(path.c_str(), encoding.mode.c_str());
    for (Index cell = 0; cell < std::ssize(values); cell += page_cells) write_page(tiff, &values[cell], encoding);
    TIFFClose(tiff);
    return text_of(path);
  }
};

TEST_F(Tiff, EveryEncodingGivesTheStoredValues) {
  for (const char* mode : {"wl", "wb", "w8l", "w8b"}) {
    for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_PACKBITS}) {
      for (const int bits : {1, 2, 4, 8, 12, 16, 32}) {
        for (const bool tiled : {false, true}) {
          SCOPED_TRACE(testing::Message() << mode << " " << compression << " " << bits << " " << tiled);
          const std::vector<double> values = random_values(3 * page_cells, bits);
          const Array stack = decode_array(bytes_of(write(values, {mode, bits, compression, tiled})));
          ASSERT_EQ(stack.extents, (Extents{3, rows, columns}));
          ASSERT_EQ(to_vector(stack), values);
        }
      }
    }
  }
}

TEST_F(Tiff, HowAValueLooksChangesOnlyThePalette) {
  const std::vector<double> values = random_values(page_cells, 1);
  for (const auto& [photometric, colour_of_zero] :
       {std::pair(PHOTOMETRIC_MINISBLACK, 0x000000ffU), std::pair(PHOTOMETRIC_MINISWHITE, 0xffffffffU),
        std::pair(PHOTOMETRIC_PALETTE, 0xff0000ffU)}) {
    const Array image = decode_array(bytes_of(write(values, {"w", 1, COMPRESSION_CCITTFAX4, false, photometric})));
    EXPECT_EQ(image.extents, (Extents{rows, columns}));
    EXPECT_EQ(to_vector(image), values);
    EXPECT_EQ(image.palette[0], colour_of_zero);
  }
}

TEST_F(Tiff, NoTruncationIsMisread) {
  for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW}) {
    expect_no_wrong_read_when_truncated(write(random_values(3 * page_cells, 1), {"w", 1, compression}));
  }
}

TEST_F(Tiff, MissingSlicesAreNeverPassedOver) {
  const auto announcing = [&](const std::string& description, Index pages, int compression = COMPRESSION_NONE) {
    return write(random_values(pages * page_cells, 8), {.compression = compression, .description = description});
  };
  EXPECT_TRUE(file_refused(announcing("ImageJ=1.54\nimages=5\n", 1), "announces 5 slices, but holds 1"));
  EXPECT_TRUE(file_refused(announcing("ImageJ=1.54\nimages=5\n", 3), "announces 5 slices, but holds 3"));
  EXPECT_TRUE(file_refused(announcing("ImageJ=1.54\nimages=5\n", 1, COMPRESSION_LZW), "announces 5 slices"));
  EXPECT_TRUE(file_refused(announcing("ImageJ=1.54\nimages=1000000000000000\n", 1), "too large"));
  EXPECT_TRUE(file_refused(announcing("ImageJ=1.54\nimages=4\nchannels=2\nslices=2\n", 4), "hyperstack"));
}

TEST_F(Tiff, PagesThatDifferAreRefused) {
  write(random_values(page_cells, 8), {});
  EXPECT_TRUE(file_refused(write(random_values(page_cells, 16), {"a", 16}), "page 2 (19 by 21, 16 bits) differs"));
}

TEST_F(Tiff, WhatIsWrittenIsReadBack) {
  const std::vector<double> values = random_values(24, 30);
  write_tiff(folder / "u.tif", Field(values.data(), {2, 3, 4}));
  const Array read = read_array(folder / "u.tif");
  EXPECT_EQ(read.extents, (Extents{2, 3, 4}));
  EXPECT_EQ(to_vector(read), values);
}

}  // namespace
}  // namespace multirung::io
