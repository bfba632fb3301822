// Public scans, against the shapes and phase fractions that their SOURCES.md gives.
#include "fixtures.hpp"
#include "io/labels.hpp"

namespace multirung::io {
namespace {

class Scans : public testing::Test {
 protected:
  void SetUp() override {
    const char* data = std::getenv("MULTIRUNG_TEST_DATA");
    if (data == nullptr || !fs::exists(fs::path(data) / "grids")) GTEST_SKIP() << "MULTIRUNG_TEST_DATA has no grids/";
    grids_ = fs::path(data) / "grids";
  }

  [[nodiscard]] Array read(const char* name, const ReadOptions& options = {}) const {
    return read_array(grids_ / name, options);
  }

 private:
  fs::path grids_;
};

void expect_phase(const Array& scan, const Extents& extents, double lowest, double highest, double fraction) {
  double sum = 0;
  for (const Label& share : take_census(scan.field()).labels) {
    if (lowest <= share.value && share.value <= highest) sum += share.fraction;
  }
  EXPECT_EQ(scan.extents, extents);
  EXPECT_NEAR(sum, fraction, 1e-8);
}

TEST_F(Scans, HaveTheirPublishedFractions) {
  const Extents hundred{100, 100, 100};
  expect_phase(read("berea_200.npz"), {200, 200, 200}, 1, 1, 0.19871525);
  expect_phase(read("berea_200_packbits.tif"), {200, 200, 200}, 255, 255, 0.19871525);
  expect_phase(read("electrode_256_deflate.tif"), {256, 256, 256}, 0, 0, 0.44991738);
  expect_phase(read("electrode_crop_lzw16.tif"), {97, 83, 71}, 0, 0, 0.42581886);
  expect_phase(read("fiberform_100_imagej.tif"), hundred, 0, 89, 0.83286);
  expect_phase(read("blobs_64_1bit.tif"), {64, 64, 64}, 1, 1, 0.39932632);
  expect_phase(read("blobs_100_1bit.tif"), hundred, 1, 1, 0.398309);
  expect_phase(read("spheres_100_1bit_miniswhite.tif"), hundred, 1, 1, 0.888024);
  expect_phase(read("blobs_100x100x100_uint16le.raw", {.shape = hundred, .dtype = "uint16"}), hundred, 257, 257,
               0.399553);
}

TEST_F(Scans, OneCropInThreeEncodingsIsTheSame) {
  const std::vector<double> crop = to_vector(read("electrode_crop_fortran.npy"));
  EXPECT_TRUE(to_vector(read("electrode_crop_lzw16.tif")) == crop);
  EXPECT_TRUE(to_vector(read("electrode_crop_imagej_1ifd.tif")) == crop);
}

TEST_F(Scans, AMaskSavedAsRgbaGivesItsGreyLevels) {
  std::vector<double> labels;
  for (const Label& label : take_census(read("lemur_trimap.png").field()).labels) labels.push_back(label.value);
  EXPECT_EQ(labels, (std::vector<double>{0, 102, 255}));
  EXPECT_TRUE(read("lemur.png").holds_colours);
}

}  // namespace
}  // namespace multirung::io
