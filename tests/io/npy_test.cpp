#include "io/npy.hpp"

#include <cmath>

#include "fixtures.hpp"
#include "io/dtype.hpp"

namespace multirung::io {
namespace {

using namespace std::string_literals;
using Npy = InFolder;

std::string npy(std::string_view header, std::string_view numbers, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string(npy_signature) + version + '\0' + length + std::string(header) + std::string(numbers);
}

std::string header(const std::string& descr, const std::string& shape) {
  return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n";
}

TEST_F(Npy, RandomArraysOfEveryTypeSurviveARoundTrip) {
  std::mt19937 random(7);
  for (int trial = 0; trial < 200; ++trial) {
    Extents extents(1 + random() % 3);
    for (Index& extent : extents) extent = 1 + static_cast<Index>(random() % 9);
    const auto type = static_cast<Type>(trial % (static_cast<int>(Type::float64) + 1));
    std::string numbers(element_count(extents) * size_of(type), '\0');
    for (char& byte : numbers) byte = static_cast<char>(random() % (type == Type::boolean ? 2 : 256));

    write_npy(folder / "a.npy", Field(numbers.data(), type, Shape(extents)));
    const Array read = read_array(folder / "a.npy");
    ASSERT_EQ(read.type, type);
    ASSERT_EQ(read.extents, extents);
    ASSERT_EQ(read.bytes.text(), numbers);
  }
}

TEST_F(Npy, NumbersAreViewedWhereTheyLie) {
  const Bytes file = bytes_of(npy("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)}", "\1\4\2\5\3\6"));
  const Array array = decode_npy(file);
  EXPECT_EQ(array.field().data(), file.data() + file.size() - 6);
  EXPECT_EQ(to_vector(array), (std::vector<double>{1, 2, 3, 4, 5, 6}));
}

TEST_F(Npy, HeadersOfOtherWritersAreRead) {
  for (const char version : {'\1', '\2', '\3'}) {
    for (const std::string_view text :
         {R"({"shape":(1,2),"fortran_order":False,"descr":">u2"})",
          "{ 'descr' : '>u2' , 'fortran_order' : False , 'shape' : ( 1L , 2L ) , }  \n"}) {
      EXPECT_EQ(to_vector(decode_npy(bytes_of(npy(text, "\1\2\0\3"s, version)))), (std::vector<double>{258, 3}));
    }
  }
}

TEST_F(Npy, HalfPrecisionIsExact) {
  const std::vector<double> values =
      to_vector(decode_npy(bytes_of(npy(header("'>f2'", "(5,)"), "\x3c\x00\xfb\xff\x00\x01\x7c\x00\x7e\x00"s))));
  EXPECT_EQ(values[0], 1);
  EXPECT_EQ(values[1], -65504);
  EXPECT_EQ(values[2], 0x1p-24);
  EXPECT_EQ(values[3], HUGE_VAL);
  EXPECT_TRUE(std::isnan(values[4]));
}

TEST_F(Npy, AnyNonzeroByteIsTrue) {
  EXPECT_EQ(decode_npy(bytes_of(npy(header("'|b1'", "(3,)"), "\xff\0\2"s))).bytes.text(), "\1\0\1"s);
}

TEST_F(Npy, BadFilesAreRefusedWithTheirCause) {
  EXPECT_TRUE(file_refused(npy(header("'<f8'", "(100000, 100000, 100000)"), "x"), "needs 8000000000000000 bytes"));
  EXPECT_TRUE(file_refused(npy(header("'<f8'", "(4294967296, 4294967296)"), ""), "too large"));
  EXPECT_TRUE(file_refused(npy(header("'|u1'", "(1,)"), "xy"), "there are 2"));
  EXPECT_TRUE(file_refused(npy(header("'|u1'", "(0, 3)"), ""), "no cells"));
  EXPECT_TRUE(file_refused(npy(header("'|u1'", "(-1, -1)"), "x"), "no cells"));
  EXPECT_TRUE(file_refused(npy(header("'<c16'", "(1,)"), ""), "'<c16'"));
  EXPECT_TRUE(file_refused(npy(header("'|O'", "()"), ""), "Python objects"));
  EXPECT_TRUE(file_refused(npy(header("[('a', '<f8')]", "(1,)"), ""), "named fields"));
  EXPECT_TRUE(file_refused(npy("{'descr': '|u1', 'shape': (1,)}", "x"), "fortran_order"));
  EXPECT_TRUE(file_refused(npy(header("'|u1'", "(1,)"), "x", 4), "version 4"));
}

TEST_F(Npy, NoTruncationIsMisread) { expect_no_wrong_read_when_truncated(npy(header("'<u2'", "(2, 2)"), "abcdefgh")); }

TEST_F(Npy, NoChangedByteGivesAnArrayBeyondTheFile) {
  const std::string file = npy(header("'|u1'", "(2, 3)"), "abcdef");
  for (std::size_t place = 0; place < file.size(); ++place) {
    for (const char byte : "\0\xff 09-,()'\"{}:L"s) {
      std::string changed = file;
      changed[place] = byte;
      Index count = 6;
      refused([&] { count = element_count(decode_array(bytes_of(changed)).extents); }, "");
      ASSERT_EQ(count, 6) << changed;
    }
  }
}

#ifdef __linux__
using Raws = InFolder;

TEST_F(Raws, AWindowLeavesLittleOfItsFileInMemory) {
  const auto file_kilobytes = [] {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status && word != "RssFile:") status >> word;
    status >> word;
    return std::stol(word);
  };
  constexpr Index row = 4096;
  std::ofstream(folder / "raw") << std::string(8192 * row, 'x');
  const Bytes file = map_file(folder / "raw", false);
  const Index before = file_kilobytes();
  const Bytes column = copy_window(file, {row, 1}, 1, {{0, 7}, {8192, 2}});
  EXPECT_LT(file_kilobytes() - before, 4096);
  EXPECT_EQ(column.text(), std::string(16384, 'x'));
  EXPECT_EQ(file.text()[row], 'x');
}
#endif

TEST(Raw, TakesAShapeAndADtype) {
  const Bytes file = bytes_of("\1\0\0\1"s);
  const auto read = [&](const Extents& shape, const std::string& dtype) {
    return to_vector(decode_array(file, {.shape = shape, .dtype = dtype}));
  };
  EXPECT_EQ(read({2}, "uint16"), (std::vector<double>{1, 256}));
  EXPECT_EQ(read({2}, "uint16be"), (std::vector<double>{256, 1}));
  EXPECT_EQ(read({2, 1}, ">u2"), (std::vector<double>{256, 1}));
  EXPECT_TRUE(refused([&] { read({2, 3}, "uint8"); }, "(2, 3) of 1-byte numbers needs 6 bytes, but there are 4"));
  EXPECT_TRUE(refused([&] { read({2}, "uint8"); }, "needs 2 bytes, but there are 4"));
  EXPECT_TRUE(refused([&] { read({4}, ""); }, "both a shape and a dtype"));
  EXPECT_TRUE(refused([&] { read({4}, "byte"); }, "'byte'"));
  EXPECT_TRUE(refused([&] { read({}, ""); }, "give its shape and dtype"));
}

}  // namespace
}  // namespace multirung::io
