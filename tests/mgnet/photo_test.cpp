#include "dataset/photo.hpp"

#include <cstdio>  // jpeglib.h needs it first.

#include <jpeglib.h>

#include "io/output_file.hpp"
#include "io/png.hpp"
#include "samples.hpp"

namespace multirung::io {
namespace {

std::string noisy_jpeg(int side) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::array<unsigned char, 4096> room{};
  unsigned char* start = room.data();
  unsigned long size = room.size();
  jpeg_mem_dest(&jpeg, &start, &size);
  jpeg.image_width = jpeg.image_height = side;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (int row = 0; row < side; ++row) {
    std::vector<JSAMPLE> samples = pack_bits(random_values(side, 8, row), 8);
    JSAMPROW line = samples.data();
    jpeg_write_scanlines(&jpeg, &line, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return {start, start + size};
}

TEST(Photo, NoTruncatedJpegIsFilledIn) {
  const std::string file = noisy_jpeg(24);
  const Numbers whole = numbers_of(Photo(bytes_of(file)).resampled(24, 24));
  for (std::size_t size = 1; size < file.size(); ++size) {
    try {
      EXPECT_EQ(numbers_of(Photo(bytes_of(file.substr(0, size))).resampled(24, 24)), whole) << size;
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
}

class PhotoFolder : public InFolder {
 protected:
  void paint(const fs::path& name, Colour colour, Index rows = 2, Index columns = 3) const {
    create_directories((folder / name).parent_path());
    write_png(folder / name, std::vector(rows * columns, colour), rows, columns);
  }
};

TEST_F(PhotoFolder, TakesTheMedianSizeAndColourIfThereIsAny) {
  paint("b/1.png", make_colour(9, 9, 9), 50, 400);
  paint("b/deeper/2.PNG", make_colour(7, 7, 7), 100, 200);
  paint("a/3.png", make_colour(5, 5, 5), 300, 100);
  EXPECT_EQ(read_dataset({folder}, {}).shape(), (Extents{1, 32, 64}));
  paint("a/3.png", make_colour(200, 100, 0), 300, 100);
  const Dataset data = read_dataset({folder}, {.longest_side = 2, .threads = 2});
  EXPECT_EQ(data.labels, (Strings{"a", "b", "b"}));
  EXPECT_EQ(numbers_of(data.values), (Numbers{200, 100, 0, 200, 100, 0, 9, 9, 9, 9, 9, 9, 7, 7, 7, 7, 7, 7}));
  paint("a/3.png", make_colour(100, 100, 0));
  EXPECT_EQ(numbers_of(read_dataset({folder}, {.shape = {1, 1, 2}}).values), (Numbers{89, 89, 9, 9, 7, 7}));
}

TEST_F(PhotoFolder, TellsASplitFromAClassCalledTrain) {
  for (const char* name : {"all/train/bus/1.png", "all/train/train/2.png", "all/val/bus/3.png"}) paint(name, 0xFF);
  EXPECT_EQ(read_dataset({folder / "all"}, {}).labels, (Strings{"bus", "train"}));
  EXPECT_EQ(read_dataset({folder / "all/train"}, {.split = Split::test}).labels, (Strings{"bus", "train"}));
  EXPECT_EQ(read_dataset({folder / "all"}, {.split = Split::test}).labels, Strings{"bus"});
}

TEST_F(PhotoFolder, TakesNoPartForAClass) {
  const auto labels = [&](const char* name, Split split) {
    return read_dataset({folder / name}, {.split = split}).labels;
  };
  for (const char* name : {"a/seg_TRAIN/x/1.png", "a/Validation/y/2.png", "a/test/3.png", "b/x/1.png", "b/test/x/2.png",
                           "c/wrap/x/1.png", "d/train/1.png", "d/TestSet/2.png"}) {
    paint(name, 0xFF);
  }
  EXPECT_EQ(labels("a", Split::train), Strings{"x"});
  EXPECT_EQ(labels("a", Split::test), Strings{"y"});
  EXPECT_EQ(read_dataset({folder / "a"}, {.split = Split::test, .wants_labels = false}).names,
            Strings{folder / "a/test/3.png"});
  EXPECT_TRUE(refused([&] { labels("b", Split::train); }, "b/test seems to be a part of the data"));
  EXPECT_TRUE(refused([&] { labels("c", Split::train); }, "name " + (folder / "c/wrap").string()));
  EXPECT_TRUE(refused([&] { labels("d", Split::train); }, "1.png: it has no class"));
}

TEST_F(PhotoFolder, KnowsAPictureByItsFirstBytes) {
  paint("a/10", 0xFF);
  write_file(folder / "a/2.jpg.1", {noisy_jpeg(8)});
  write_file(folder / "meta", {"notes"});
  EXPECT_EQ(read_dataset({folder}, {}).size(), 2);
  EXPECT_TRUE(refused([&] { read_dataset({folder / "a/10", folder / "meta"}, {.wants_labels = false}); },
                      "meta: it is no picture"));
}

TEST_F(PhotoFolder, LeavesNoPictureOutInSilence) {
  const auto read = [&] { read_dataset({folder}, {}); };
  EXPECT_TRUE(refused(read, "it holds no images"));
  paint("a/1.png", 0xFF);
  write_file(folder / "a/2.gif", {"GIF89a"});
  EXPECT_TRUE(refused(read, "a/2.gif: not a PNG, JPEG or TIFF image; convert"));
  create_directory(folder / "b");
  EXPECT_TRUE(refused(read, "b: this class has no PNG, JPEG or TIFF images"));
  create_directory_symlink(folder / "b", folder / "b/again");
  EXPECT_TRUE(refused(read, "does a link lead back"));
  paint("0.png", 0xFF);
  EXPECT_TRUE(refused(read, "0.png: it has no class"));
}

}  // namespace
}  // namespace multirung::io
