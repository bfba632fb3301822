#include "dataset/table.hpp"

#include <fmt/core.h>

#include "samples.hpp"

namespace multirung::io {
namespace {

TEST(Table, IsReadAsItIsSaved) {
  for (const std::string_view text : {
           "1.5,2,7\n-3,4e1,8\n5,6,7\n0.25,1234,8\n",
           "7,1.5,2\n8,-3,4e1\n7,5,6\n8,0.25,1234",
           "\uFEFFa,b,c\r\n1.5,2,7\r\n-3,40,8\r\n\r\n5,6,7\r\n,,\r\n.25,1234,8\r\n",
           "sep=;\nA title;;\n1,5;2;7;\n-3;40;8;\n5;6;7;\n0,250;1234,000;8;\n",
           "1,5\t2\t7\r-3\t40\t8\r5\t6\t7\r0,25\t1234\t8\r",
           "# from savetxt\n 1.5e0  2 7.000e+00\n-3 40 8.000e+00\n5 +6 7.0\n0.25 1234 8.0\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",\"1.5\", 2 ,7\n2,-3,40,8\n3,5,6,7\n4,0.25,1234,8\n",
           "0,1,2\n1.5,2,7\n-3,40,8\n5,6,7\n0.25,1234,8\n",
           "ID,400,Label,410\na,1.5,7,2\nb,-3,8,40\nc,5,7,6\nd,0.25,8,1234\n",
           "400,410,species\n1.5,2,7\n-3,40,8\n5,6,7\n0.25,1234,8\n",
       }) {
    const Dataset data = table_of(text);
    EXPECT_EQ(data.shape(), (Extents{1, 2})) << text;
    EXPECT_EQ(numbers_of(data.values), (Numbers{1.5, 2, -3, 40, 5, 6, 0.25, 1234})) << text;
    EXPECT_EQ(data.labels, (Strings{"7", "8", "7", "8"})) << text;
  }
}

TEST(Table, TellsAHeaderFromASample) {
  EXPECT_EQ(table_of("0,1,2,3,4\n0,1.5,1,1,.5\n1,2,2,2,.2\n0,3,3,3,.3\n1,4,4,4,.4\n").size(), 4);
  const DatasetOptions predicting{
      .wants_labels = false, .shape = {1, 2}, .known_label_column = "last", .known_classes = {"a", "b"}};
  EXPECT_EQ(table_of("1,2,?\n3,4,?\n", predicting).size(), 2);
  EXPECT_EQ(numbers_of(table_of(",400,410\n0,1,2\n1,3,4\n", predicting).values), (Numbers{1, 2, 3, 4}));
  EXPECT_TRUE(refused([&] { table_of(",2,7\n3.5,4,8\n", predicting); }, "line 1: column 1 is empty"));
  EXPECT_EQ(table_of("0,.33,.67,1,1.33,kind\n.5,1,4,1,.5,a\n.2,7,1,8,.2,b\n").size(), 2);
  EXPECT_TRUE(refused([] { table_of(".5,1,fall\n.2,2,a\n.1,3,b\n"); }, "no other row has the label 'fall'"));
  EXPECT_TRUE(refused([] { table_of("0,.1,.2,.3,.4\n3,1,4,1,5\n", {.shape = {1, 5}}); }, "a header of times"));
}

TEST(Table, DropsNoValueInPlaceOfALabel) {
  EXPECT_EQ(table_of("a,b,label\n1,2,x\n").label_column, "label");
  DatasetOptions later{.wants_labels = false, .shape = {1, 2}, .known_label_column = "y", .known_classes = {"0", "1"}};
  EXPECT_EQ(numbers_of(table_of("y,a,b\n1,2,3\n", later).values), (Numbers{2, 3}));
  EXPECT_TRUE(refused([&] { table_of("sample,a,b\n0,2,3\n", later); }, "none is headed 'y'"));
  later.known_label_column = "last";
  EXPECT_EQ(numbers_of(table_of("0,2,1\n0,3,0\n0,4,1\n", later).values), (Numbers{0, 2, 0, 3, 0, 4}));
  for (const std::string_view text : {"5,2,.5\n", "5,2,7\n6,3,8\n7,4,9\n", "0,2,1\n1,3,1\n0,4,0\n"}) {
    EXPECT_TRUE(refused([&] { table_of(text, later); }, "may not be in the last")) << text;
  }
}

TEST(Table, TakesNoRowCounterForAValue) {
  for (const int step : {1, 7}) {
    std::string text;
    for (int row = 0; row < 30; ++row) text += fmt::format("{},.5,{}\n", row / 15, row * step % 30);
    EXPECT_TRUE(refused([&] { table_of(text); }, "column 3 seems to number the rows"));
    EXPECT_EQ(table_of(text, {.shape = {1, 2}}).size(), 30);
  }
}

TEST(Labels, FollowTheirIds) {
  constexpr std::string_view shuffled = "id,label\n2,c\n0,a\n1,b\n";
  EXPECT_EQ(decode_label_lines(shuffled, 2, {"1", "2"}), (Strings{"b", "c"}));
  EXPECT_TRUE(refused([&] { decode_label_lines(shuffled, 3); }, "its ids are out of order"));
  EXPECT_TRUE(refused([&] { decode_label_lines(shuffled, 1, {"3"}); }, "no label for the id '3'"));
  EXPECT_TRUE(refused([] { decode_label_lines("id,label\n1,a\n1,b\n", 2, {"1", "2"}); }, "the id '1' twice"));
}

TEST(Labels, AreReadAsTheyAreSaved) {
  for (const std::string_view text :
       {"a b\nc\na b\n", "kind\r\na b\r\nc\r\na b", ",0\n0,a b\n1,c\n2,a b\n", "A title\nID;kind\n7;a b\n8;c\n9;a b\n",
        "file,Class,note\nx,a b,seen\ny,c,\nz,\"a b\",\n"}) {
    EXPECT_EQ(decode_label_lines(text, 3), (Strings{"a b", "c", "a b"})) << text;
  }
  EXPECT_EQ(decode_label_lines("y\n1\n\n2\n", 3), (Strings{"1", "2"}));  // A header does not make up for a gap.
  EXPECT_TRUE(refused([] { decode_label_lines("id,label\n1,a\n2,\n"); }, "line 3: the label is missing"));
  EXPECT_TRUE(refused([] { decode_label_lines("x.png;a\ny.png;b\n"); }, "or a column headed 'label'"));
}

TEST(Table, KeepsTheTextOfLabels) {
  const Dataset data = table_of("x,y,class\n1,2,007\n1,2,\"a, \"\"b\"\"\"\n1,2,=1+1\n1,2,#1\n1,2,1e3\n");
  EXPECT_EQ(data.labels, (Strings{"007", "a, \"b\"", "=1+1", "#1", "1e3"}));
}

TEST(Table, HoldsOneChannelAfterAnother) {
  const Dataset data =
      table_of("1,2,3,4,5,6,a\n", {.shape = {2, 3}, .known_label_column = "last", .known_classes = {"a"}});
  EXPECT_EQ(numbers_of(data.values), (Numbers{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(table_of("1,2,3,4,5,6\n", {.wants_labels = false, .shape = {2, 3}}).size(), 1);
}

TEST(Table, AsksWhichColumnHoldsTheLabels) {
  constexpr std::string_view both = "0,5,1\n1,6,1\n0,7,0\n1,8,0\n0,9,1\n";
  EXPECT_TRUE(refused([&] { table_of(both); }, "the first column as well as the last"));
  EXPECT_TRUE(refused([] { table_of("day,x,y\nam,.1,0\npm,.2,1\n"); }, "the first column as well as the last"));
  EXPECT_TRUE(refused([] { table_of("x,class,label\n.1,0,0\n"); }, "several columns are headed as labels"));
  EXPECT_EQ(table_of(both, {.label_column = "last"}).labels, (Strings{"1", "1", "0", "0", "1"}));
  EXPECT_EQ(table_of("a,b,c\n1,x,3\n", {.label_column = "b"}).label_column, "b");
  EXPECT_TRUE(refused([&] { table_of(both, {.label_column = "b"}); }, "no column is called 'b'"));
}

TEST(Table, NamesTheLineAndTheFault) {
  const std::vector<std::pair<std::string_view, std::string_view>> faults{
      {"1,2,a\n\n3,a\n", "line 3: it has 2 cells, and the first row has 3"},
      {"1,2,a\n1,NaN,a\n", "line 2: column 2 holds 'NaN'"},
      {"1,NA,a\n1,2,a\n", "line 1: column 2 holds 'NA'"},
      {",2,a\n1,2,a\n", "line 1: column 1 is empty"},
      {"1,2,a\n,2,a\n", "line 2: column 1 holds ''"},
      {"1,2,a\n1e39,2,a\n", "line 2: column 1 holds 1e+39, which is beyond single precision"},
      {"1;2;a\n1,234;2;a\n", "line 2: column 1 holds '1,234', whose comma may mark decimals or thousands"},
      {"1.5;2;a\n1,234;2;a\n", "line 2: column 1 holds '1,234', after numbers with '.'"},
      {"1,2,a\n1,2,\"a\n", "line 2: a quotation mark is never closed"},
      {"x,y,label\n", "it has no samples"},
      {"\xFF\xFE"
       "1",
       "UTF-16"}};
  for (const auto& fault : faults) {
    EXPECT_TRUE(refused([&] { table_of(fault.first, {.label_column = "last"}); }, fault.second));
  }
}

}  // namespace
}  // namespace multirung::io
