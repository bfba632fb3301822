#include "io/matrix_file.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "fixtures.hpp"

namespace multirung::io {
namespace {

using Values = std::vector<double>;

std::string market(std::string_view kind, std::string_view rest) {
  return fmt::format("%%MatrixMarket matrix {}\n{}", kind, rest);
}

std::string general(std::string_view rest) { return market("coordinate real general", rest); }

/// Row after row.
Values dense(std::string_view file, int threads = 1) {
  const sparse::Matrix A = decode_matrix(bytes_of(file), threads);
  Values values;
  for (Index i = 0; i < A.rows() * A.columns(); ++i) values.push_back(A.at(i / A.columns(), i % A.columns()));
  return values;
}

Values column_values(std::string_view file, Index rows) {
  const Columns columns = decode_columns(bytes_of(file), rows);
  return {columns.values().begin(), columns.values().end()};
}

testing::AssertionResult market_refused(std::string_view file, std::string_view cause, int threads = 1) {
  return refused([&] { decode_matrix(bytes_of(file), threads); }, cause);
}

TEST(MatrixMarket, ReadsEachLayout) {
  EXPECT_EQ(dense(general("2 3 4\n2 3 5\n1 1 1\n1 2 2\n2 3 1\n")), (Values{1, 2, 0, 0, 0, 6}));
  EXPECT_EQ(dense(market("array integer general", "2 3\n1\n2\n3\n0\n5\n6\n")), (Values{1, 3, 5, 2, 0, 6}));
  EXPECT_EQ(dense(market("array real symmetric", "3 3\n1\n2\n3\n4\n5\n6\n")), (Values{1, 2, 3, 2, 4, 5, 3, 5, 6}));
  EXPECT_EQ(dense(market("coordinate pattern symmetric", "2 2 2\n1 1\n2 1\n")), (Values{1, 1, 1, 0}));
  EXPECT_EQ(dense(market("coordinate real hermitian", "3 3 2\n1 2 7\n3 1 8\n")), (Values{0, 7, 8, 7, 0, 0, 8, 0, 0}));
  EXPECT_EQ(dense(general("1 2 0\n")), (Values{0, 0}));
}

TEST(MatrixMarket, ReadsFilesAsTheyAreSaved) {
  for (const std::string_view file : {
           "\xEF\xBB\xBF%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 4\n2 1 -1\n",
           "%%MATRIXMARKET MATRIX COORDINATE REAL SYMMETRIC\r\n%\r\n2 2 2\r\n1 1 4\r\n2 1 -1\r\n\r\n",
           "\n  %MatrixMarket\tmatrix  coordinate double symmetric \n\n 2\t2 2 % size\n\n% one\n  1 1 4 \n02 1 -1",
       }) {
    EXPECT_EQ(dense(file), (Values{4, -1, -1, 0})) << file;
  }
}

TEST(MatrixMarket, ReadsNumbersOfCAndFortran) {
  EXPECT_EQ(column_values(market("array real general",
                                 "9 1\n+1.5\n12.\n-.5E1\n1.5D-03\n2d2\n0.25-100\n-1.0+101\n"
                                 "1e-400\n4.9e-324\n"),
                          9),
            (Values{1.5, 12, -5, 1.5e-3, 200, 0.25e-100, -1e101, 0, 4.9e-324}));
  for (const std::string_view word : {"nan", "-inf", "1e400", "1,5", "1.5x", "0x10", "1-2", "--1", "1e", "*****"})
    EXPECT_TRUE(market_refused(general(fmt::format("1 1 1\n1 1 {}\n", word)), "line 3: expected a finite")) << word;
}

TEST(MatrixMarket, NamesTheLineAndTheFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"1 1 1\n1 1 1\n", "line 1: not a Matrix Market file"},
      {"%%MatrixMarket matrix array real general\r1 1\r1\r", "line 1: its lines end in a carriage return alone"},
      {market("coordinate complex general", "1 1 1\n1 1 1 0\n"), "line 1: the numbers are complex"},
      {market("coordinate real skew-symmetric", "2 2 1\n2 1 1\n"), "line 1: the matrix is skew-symmetric"},
      {market("coordinate real symetric", "1 1 0\n"), "line 1: expected general or symmetric or hermitian"},
      {market("array pattern general", "1 1\n"), "line 1: an array cannot be a pattern"},
      {market("coordinate real symmetric", "2 3 0\n"), "line 2: a symmetric matrix is square"},
      {general("%\n"), "line 2: truncated"},
      {general("2 2\n1\n"), "line 2: expected the number of entries, and found the end of the line"},
      {general("1000000000000000 2 1\n1 1 1\n"), "line 2: expected the number of rows from 1 to 2147483647"},
      {general("2000000000 2000000000 1\n1 1 1\n"), "claims to be 2000000000 by 2000000000, with only 1"},
      {general("2 2 1000000000000000\n1 1 1\n"), "line 3: truncated: the header announces 1000000000000000"},
      {market("array real general", "2000000000 2000000000\n1\n"), "line 3: truncated"},
      {general("2 2 1\n1 1 1\n\n2 2 1\n"), "line 5: the header announces 1 entries, and the file holds 2"},
      {general("2 2 1\n0 1 1\n"), "line 3: expected a row from 1 to 2, and found '0'"},
      {general("2 2 1\n1 3 1\n"), "line 3: expected a column from 1 to 2, and found '3'"},
      {general("2 2 1\n18446744073709551617 1 1\n"), "line 3: expected a row"},
      {general("2 2 1\n1 1.5 1\n"), "line 3: expected a column"},
      {general("2 2 2\n1 1\n2 2 1\n"), "line 3: expected a finite number"},
      {general("2 2 1\n1 1 1 0\n"), "line 3: expected the end of the line, and found '0'"},
      {market("array real general", "2 2\n1 2\n3 4\n"), "line 3: expected the end of the line"},
      {market("coordinate real symmetric", "2 2 3\n2 1 1\n1 1 1\n1 2 1\n"), "line 5: it lists both (1, 2) and (2, 1)"}};
  for (const auto& [file, cause] : faults) EXPECT_TRUE(market_refused(file, cause)) << file;
}

TEST(MatrixMarket, RefusesAFileThatIsCutBeforeItsLastNumber) {
  const std::string file = general("% cut\n2 2 3\n1 1 1.25\n2 1 -3e2\n2 2 7");
  for (std::size_t size = 0; size < file.size(); ++size) EXPECT_TRUE(market_refused(file.substr(0, size), "")) << size;
}

TEST(MatrixMarket, GivesTheSameOnAnyNumberOfThreads) {
  constexpr Index side = 300;
  const Values values = random_values(side * side, 30);
  std::string lines;
  for (Index i = 0; i < side * side; ++i)
    lines += fmt::format("{} {} {}\n{}", i / side + 1, i % side + 1, values[i], i % 1000 == 0 ? "\n%\n" : "");
  for (const int threads : {1, 2, 5}) {
    EXPECT_EQ(dense(general("300 300 90000\n" + lines), threads), values);
    EXPECT_TRUE(market_refused(general("300 300 90001\n" + lines + "1 1 x\n"), "line 90183:", threads));
  }
}

TEST(MatrixColumns, TakeAnyShapeThatIsPlain) {
  EXPECT_EQ(column_values(general("3 2 2\n2 1 5\n1 2 6\n"), 3), (Values{0, 5, 0, 6, 0, 0}));
  EXPECT_EQ(column_values(market("array real general", "1 3\n1\n2\n3\n"), 3), (Values{1, 2, 3}));
  EXPECT_EQ(column_values("%%MatrixMarket vector coordinate real general\n3 1\n2 5\n", 3), (Values{0, 5, 0}));
  EXPECT_TRUE(refused([] { column_values(general("2 3 0\n"), 3); }, "2 by 3, and must have 3 rows; transpose it"));
  EXPECT_TRUE(refused([] { column_values(general("3 2000000000 0\n"), 3); }, "claims 2000000000 columns"));
}

class MatrixFiles : public InFolder {};

TEST_F(MatrixFiles, ColumnsComeBackWithEveryBit) {
  const Columns written(500, 3);
  std::mt19937_64 random(written.rows);
  for (double& value : written.values()) {
    value = std::bit_cast<double>(random());
    if (!std::isfinite(value)) value = 0;
  }
  for (const char* name : {"u.mtx", "u.npy"}) {
    write_columns(folder / name, written);
    EXPECT_EQ(column_values(text_of(folder / name), 500), Values(written.values().begin(), written.values().end()));
  }
}

TEST_F(MatrixFiles, ASystemNeedsBothTriangles) {
  const auto system_refused = [&](std::string_view rest, std::string_view cause) {
    std::ofstream(folder / "A.mtx") << general(rest);
    return refused([&] { read_system_matrix(folder / "A.mtx"); }, cause);
  };
  EXPECT_TRUE(system_refused("2 2 2\n1 1 2\n2 1 -1\n", "A.mtx: the matrix is not symmetric: it has only its lower"));
  EXPECT_TRUE(system_refused("2 2 2\n1 1 2\n1 2 -1\n", "only its upper triangle"));
  EXPECT_TRUE(system_refused("2 3 0\n", "must be square"));
}

}  // namespace
}  // namespace multirung::io
