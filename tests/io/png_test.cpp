#include "io/png.hpp"

#include <png.h>

#include "fixtures.hpp"

namespace multirung::io {
namespace {

constexpr Index picture_rows = 11;
constexpr Index picture_columns = 13;

std::string png(const std::vector<double>& samples, int bits, int colour_type, int interlace = PNG_INTERLACE_NONE) {
  std::string file;
  png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(writer);
  const auto append = [](png_structp to, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(to))->append(data, data + size);
  };
  png_set_write_fn(writer, &file, append, [](png_structp) {});
  png_set_IHDR(writer, info, picture_columns, picture_rows, bits, colour_type, interlace, 0, 0);
  png_set_gAMA(writer, info, 1.0);
  if (colour_type == PNG_COLOR_TYPE_PALETTE) {
    std::vector<png_color> palette(1U << bits, {1, 2, 3});
    palette[1] = {200, 100, 50};
    const png_byte transparent = 0;
    png_set_PLTE(writer, info, palette.data(), static_cast<int>(palette.size()));
    png_set_tRNS(writer, info, &transparent, 1, nullptr);
  }
  png_write_info(writer, info);
  const std::size_t width = samples.size() / picture_rows;
  for (int pass = png_set_interlace_handling(writer); pass > 0; --pass) {
    for (Index row = 0; row < picture_rows; ++row)
      png_write_row(writer, pack_bits({&samples[row * width], width}, bits).data());
  }
  png_write_end(writer, nullptr);
  png_destroy_write_struct(&writer, &info);
  return file;
}

TEST(Png, GreyLevelsAreTheStoredOnesAtEveryDepth) {
  for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
    for (const int bits : {1, 2, 4, 8, 16}) {
      const std::vector<double> levels = random_values(picture_rows * picture_columns, bits);
      const Array image = decode_array(bytes_of(png(levels, bits, PNG_COLOR_TYPE_GRAY, interlace)));
      EXPECT_EQ(image.extents, (Extents{picture_rows, picture_columns}));
      EXPECT_EQ(to_vector(image), levels) << bits;
    }
  }
}

TEST(Png, APaletteImageGivesItsIndicesAndTheirColours) {
  for (const int bits : {1, 2, 4, 8}) {
    const std::vector<double> indices = random_values(picture_rows * picture_columns, bits);
    const Array image = decode_array(bytes_of(png(indices, bits, PNG_COLOR_TYPE_PALETTE)));
    EXPECT_EQ(to_vector(image), indices);
    EXPECT_EQ(image.palette[0], 0U);
    EXPECT_EQ(image.palette[1], 0xc86432ffU);
  }
}

TEST(Png, OpaqueGreySavedWithMoreChannelsIsGrey) {
  for (const int bits : {8, 16}) {
    for (const int type : {PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA}) {
      const std::vector<double> levels = random_values(picture_rows * picture_columns, bits);
      std::vector<double> samples;
      for (const double level : levels) {
        samples.insert(samples.end(), (type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1, level);
        if ((type & PNG_COLOR_MASK_ALPHA) != 0) samples.push_back((1 << bits) - 1);
      }
      const Array image = decode_array(bytes_of(png(samples, bits, type)));
      EXPECT_FALSE(image.holds_colours);
      EXPECT_EQ(to_vector(image), levels);
    }
  }
}

TEST(Png, BlackInkIsNotTheTransparentBackground) {
  for (const int bits : {8, 16}) {
    std::vector<double> samples(picture_rows * picture_columns * 4);
    samples[3] = (1 << bits) - 1;
    samples[4] = 1 << (bits - 1);  // Under full transparency, the colour does not count.
    const Array image = decode_array(bytes_of(png(samples, bits, PNG_COLOR_TYPE_RGBA)));
    std::vector<double> expected(picture_rows * picture_columns);
    expected[0] = 0x000000ff;
    EXPECT_TRUE(image.holds_colours);
    EXPECT_EQ(to_vector(image), expected);
  }
}

TEST(Png, DamageIsRefused) {
  std::string file = png(random_values(picture_rows * picture_columns, 8), 8, PNG_COLOR_TYPE_GRAY);
  expect_no_wrong_read_when_truncated(file);
  EXPECT_TRUE(file_refused(file.substr(0, file.size() / 2), "truncated"));
  file[file.size() / 2] ^= 1;
  EXPECT_TRUE(file_refused(file, "damaged"));
}

class Slices : public InFolder {
 protected:
  void add(const std::string& name, double level, int bits = 8) {
    std::ofstream(folder / name) << png(std::vector(picture_rows * picture_columns, level), bits, PNG_COLOR_TYPE_GRAY);
  }

  testing::AssertionResult is_refused(std::string_view cause) {
    return refused([&] { read_array(folder); }, cause);
  }
};

TEST_F(Slices, AreStackedInNumericOrderPastStrayFiles) {
  std::vector<double> expected;
  for (int slice = 1; slice <= 12; ++slice) {
    add("scan7_slice_" + std::to_string(slice) + (slice == 5 ? "_ch0.PNG" : "_ch0.png"), slice);
    expected.insert(expected.end(), picture_rows * picture_columns, slice);
  }
  for (const char* stray : {"Thumbs.db", ".DS_Store", "._scan7_slice_1_ch0.png", "scan.log"}) {
    std::ofstream(folder / stray) << "not an image";
  }
  const Array volume = read_array(folder);
  EXPECT_EQ(volume.extents, (Extents{12, picture_rows, picture_columns}));
  EXPECT_EQ(to_vector(volume), expected);
}

TEST_F(Slices, AGreySliceOfAColourVolumeStaysInColour) {
  write_png(folder / "010.png", std::array<Colour, 1>{0x808080ff}, 1, 1);
  write_png(folder / "020.png", std::array<Colour, 1>{0xff0000ff}, 1, 1);
  EXPECT_EQ(to_vector(read_array(folder)), (std::vector<double>{0x808080ff, 0xff0000ff}));
}

TEST_F(Slices, DoubtfulFoldersAreRefused) {
  EXPECT_TRUE(is_refused("no .png or .tif"));
  add("z1.png", 0);
  add("z2.png", 0);
  add("z4.png", 0);
  EXPECT_TRUE(is_refused("missing between z2.png and z4.png"));
  add("z3.png", 0, 1);
  EXPECT_TRUE(is_refused("z3.png and z1.png differ in bit depth"));
  write_png(folder / "z3.png", std::array<Colour, 1>{}, 1, 1);
  EXPECT_TRUE(is_refused("1 by 1 against 11 by 13"));
  add("z03.png", 0);
  EXPECT_TRUE(is_refused("the same number"));
  add("preview.png", 0);
  EXPECT_TRUE(is_refused("preview.png and z4.png differ by more than a slice number"));
}

}  // namespace
}  // namespace multirung::io
