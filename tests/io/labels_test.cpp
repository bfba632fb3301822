#include "io/labels.hpp"

#include <cmath>
#include <numeric>

#include "fixtures.hpp"
#include "io/materials.hpp"

namespace multirung::io {
namespace {

template <class T>
Array array_of(const std::vector<T>& values) {
  const Buffer<T> buffer(std::ssize(values));
  std::ranges::copy(values, buffer.data());
  return {buffer, {std::ssize(values)}};
}

std::string census(const Array& labels) { return describe(labels, take_census(labels.field())); }

TEST(Labels, AreListedWithTheirFractions) {
  EXPECT_EQ(census(array_of<std::uint8_t>({170, 0, 85, 0})), "0 (50%), 85 (25%), 170 (25%)");
  EXPECT_EQ(census(array_of<std::int16_t>({-32768, 7})), "-32768 (50%), 7 (50%)");
  EXPECT_EQ(census(array_of<std::uint16_t>({65535})), "65535 (100%)");
  EXPECT_EQ(census(array_of<double>({NAN, 0.5, NAN, -1})), "-1 (25%), 0.5 (25%), nan (50%)");
}

TEST(Labels, GreyLevelsAreSummarised) {
  std::vector<int> levels(100, 50);
  std::iota(levels.begin(), levels.begin() + 20, 1);
  EXPECT_EQ(census(array_of(levels)), "21 levels from 1 to 50, most often 50 (80%), 1 (1%), 2 (1%), 3 (1%)");
}

TEST(Labels, ColoursAreParsed) {
  EXPECT_EQ(parse_colour("#Ff8000"), 0xff8000ffU);
  EXPECT_EQ(parse_colour("#ff800080"), 0xff800080U);
  EXPECT_EQ(parse_colour("#ff800000"), parse_colour("transparent"));
  for (const char* bad : {"", "red", "ff8000", "#f80", "#ff800g", "#-f8000"}) {
    EXPECT_TRUE(refused([&] { parse_colour(bad); }, "not a colour")) << bad;
  }
}

TEST(Labels, PhasesAreParsed) {
  const Array image = array_of<std::uint8_t>({0});
  const std::vector<Phase> phases = parse_phases("85=1e-4,-3", image);
  ASSERT_EQ(phases.size(), 2U);
  EXPECT_EQ(std::tuple(phases[0].low, phases[0].high, phases[0].conductivity), std::tuple(85, 85, 1e-4));
  EXPECT_EQ(std::tuple(phases[1].low, phases[1].high, phases[1].conductivity), std::tuple(-3, -3, 1));
  const Phase range = parse_range("0.5,inf=2");
  EXPECT_EQ(std::tuple(range.low, range.high, range.conductivity), std::tuple(0.5, INFINITY, 2));
  for (const char* bad : {"", "1,", "1=", "=1", "1=2=3", "1 2", "pore"}) {
    EXPECT_TRUE(refused([&] { parse_phases(bad, image); }, "not a number")) << bad;
  }
}

TEST(Materials, AFieldStaysConstantWhereOnlyCellsThatIgnoreItDiffer) {
  Case result;
  result.sources.f = 3;
  apply_materials(array_of<std::uint8_t>({0, 1, 2}),
                  {{.name = "pore", .ranges = {{0, 0}}, .k = {5}, .f = Field(7)},
                   {.name = "rock", .ranges = {{1, 1}}, .is_void = true},
                   {.name = "inlet", .ranges = {{2, 2}}, .value = Field(4), .k = {5}}},
                  result);
  for (const auto& [field, constant] :
       {std::pair(result.problem.k.at(0), 5), std::pair(result.sources.f, 7), std::pair(result.sources.value, 4)}) {
    EXPECT_TRUE(field.is_constant());
    EXPECT_EQ(field.constant(), constant);
  }
  ASSERT_EQ(result.arrays.size(), 1U);
  EXPECT_EQ(to_vector(result.arrays[0]), (std::vector<double>{free_cell, void_cell, fixed_cell}));
}

TEST(Materials, AStrayLevelIsFoundAmongMoreThanCanBeCounted) {
  std::vector<float> levels(70000);
  std::ranges::iota(levels, 0);
  const std::vector<Material> materials{{.name = "grey", .ranges = {{0, 69998}}}};
  Case result;
  EXPECT_TRUE(refused([&] { apply_materials(array_of(levels), materials, result); },
                      "69999\nThe image holds over 65536 levels from 0 to 69999"));
}

}  // namespace
}  // namespace multirung::io
