#include <numeric>

#include "dataset/arrays.hpp"
#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "samples.hpp"

namespace multirung::io {
namespace {

using namespace std::string_literals;
using DatasetFiles = InFolder;

Array counting(const Extents& extents, Order order = Order::c) {
  const Buffer<double> values(element_count(extents));
  std::iota(values.data(), values.data() + values.span().size(), 0);
  return {values.bytes(), Type::float64, extents, order};
}

TEST(Samples, TakeTheirChannelsFirstOrLast) {
  EXPECT_EQ(numbers_of(arrange_samples(counting({1, 2, 3}), {2, 3})), (Numbers{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(numbers_of(arrange_samples(counting({1, 3, 2}), {2, 3})), (Numbers{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(numbers_of(arrange_samples(counting({1, 2, 3}), {1, 2, 3})), (Numbers{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(numbers_of(arrange_samples(counting({1, 2, 1, 3}), {2, 1, 3})), (Numbers{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(numbers_of(arrange_samples(counting({2, 3}, Order::fortran), {})), (Numbers{0, 2, 4, 1, 3, 5}));
}

TEST(Samples, HaveTheShapeThatIsEvident) {
  const auto shape_of = [](const Extents& extents) { return Dataset{arrange_samples(counting(extents), {})}.shape(); };
  EXPECT_EQ(shape_of({2, 9, 1}), (Extents{1, 9}));
  EXPECT_EQ(shape_of({2, 5, 5}), (Extents{1, 5, 5}));
  EXPECT_EQ(shape_of({2, 5, 6, 1}), (Extents{1, 5, 6}));
  EXPECT_EQ(shape_of({2, 5, 6, 3}), (Extents{3, 5, 6}));
  EXPECT_EQ(shape_of({2, 3, 5, 6}), (Extents{3, 5, 6}));
  EXPECT_TRUE(refused([&] { shape_of({2, 5, 6}); }, "may be a signal or an image"));
  EXPECT_TRUE(refused([&] { shape_of({2, 5, 6, 7}); }, "channels first or last"));
  EXPECT_TRUE(refused([&] { shape_of({9}); }, "no axis of samples"));
  EXPECT_TRUE(refused([&] { arrange_samples(counting({2, 5, 6}), {1, 6, 5}); }, "do not fit the shape (1, 6, 5)"));
}

TEST_F(DatasetFiles, AnArrayTakesLabelsFromAnotherFile) {
  std::array<double, 6> x{1, 2, 3, 4, 5, 6};
  write_npy(folder / "x.npy", Field(x.data(), {3, 2}));
  write_npy(folder / "y.npy", Field(x.data(), {3}));
  write_npy(folder / "few.npy", Field(x.data(), {2}));
  write_file(folder / "y.txt", {"\xEF\xBB\xBFkind\r\nankle boot\r\nbag\r\nbag\r\n"});
  const auto labels = [&](const fs::path& name) { return read_dataset({folder / "x.npy"}, {.labels = name}).labels; };
  EXPECT_EQ(labels(folder / "y.npy"), (Strings{"1", "2", "3"}));
  EXPECT_EQ(labels(folder / "y.txt"), (Strings{"ankle boot", "bag", "bag"}));
  EXPECT_TRUE(refused([&] { labels(""); }, "x.npy: it has no labels; name a file of them with --labels"));
  EXPECT_TRUE(refused([&] { labels(folder / "few.npy"); }, "few.npy: there are 2 labels for 3 samples"));
  EXPECT_TRUE(refused([&] { labels(folder / "x.npy"); }, "one-hot"));
  x[3] = NAN;
  write_npy(folder / "x.npy", Field(x.data(), {3, 2}));
  EXPECT_TRUE(refused([&] { labels(folder / "y.npy"); }, "x.npy: sample 1, counting from 0, holds nan"));
}

TEST_F(DatasetFiles, IdxImagesFindTheirLabels) {
  const std::string images = "\0\0\x0B\3\0\0\0\1\0\0\0\2\0\0\0\3\0\1\0\2\1\0\xFF\xFF\0\5\0\6"s;
  write_file(folder / "t10k-images.idx3-ubyte", {images});
  write_file(folder / "t10k-labels.idx1-ubyte", {"\0\0\x08\1\0\0\0\1\x09"s});
  const Dataset data = read_dataset({folder}, {.split = Split::test});
  EXPECT_EQ(data.shape(), (Extents{1, 2, 3}));
  EXPECT_EQ(numbers_of(data.values), (Numbers{1, 2, 256, -1, 5, 6}));
  EXPECT_EQ(data.labels, Strings{"9"});
  EXPECT_TRUE(refused([&] { read_dataset({folder}, {}); }, "it has no training part"));
  for (std::size_t size = 1; size < images.size(); ++size)
    EXPECT_TRUE(refused([&] { table_of(images.substr(0, size)); }, ""));
}

TEST_F(DatasetFiles, CifarHasPlanesOfColourAndFineLabels) {
  const std::string planes = std::string(1024, 10) + std::string(1024, 20) + std::string(1023, 30) + '\x1F';
  write_file(folder / "data_batch_1.bin", {"\1", planes});
  write_file(folder / "data_batch_2.bin", {"\2", planes, "\1", planes});
  write_file(folder / "test.bin", {"\3\x63", planes});
  write_file(folder / "batches.meta.txt", {"airplane\nautomobile\nbird\n\n"});
  const Dataset ten = read_dataset({folder}, {});
  EXPECT_EQ(ten.labels, (Strings{"automobile", "bird", "automobile"}));
  EXPECT_EQ(ten.shape(), (Extents{3, 32, 32}));
  const Numbers values = numbers_of(ten.values);
  EXPECT_EQ(Numbers(values.end() - 6, values.end()), (Numbers{10, 20, 30, 10, 20, 31}));
  EXPECT_EQ(read_dataset({folder}, {.split = Split::test}).labels, Strings{"99"});
  write_file(folder / "data_batch_2.bin", {planes});
  EXPECT_TRUE(refused([&] { read_dataset({folder}, {}); }, "data_batch_2.bin: truncated"));
}

}  // namespace
}  // namespace multirung::io
