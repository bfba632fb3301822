// The emulator must catch the mistakes that it is there for.
#include "backend/loops.hpp"
#include "on_gpu.hpp"

namespace multirung::test {
namespace {

using EmulatorDeathTest = OnGpu;

Sums read_value(const float* values, Index begin, Index /*end*/) { return {values[begin]}; }

TEST_F(EmulatorDeathTest, MemoryIsOneSidesAlone) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Team team(1, nullptr, open_device("cuda"));
  const auto on_gpu = team.allocate<float>(4);
  const Buffer<float> on_host(4);
  EXPECT_EQ(over_range<read_value>(team, 4, 1, on_gpu.data())[0], 0);
  EXPECT_DEATH(over_range<read_value>(team, 4, 1, on_host.data()), "");
  EXPECT_DEATH(*static_cast<volatile float*>(on_gpu.data()) = 1, "");
#ifdef __SANITIZE_ADDRESS__
  EXPECT_DEATH(over_range<read_value>(team, 5, 1, on_gpu.data()), "AddressSanitizer");
  EXPECT_DEATH(over_range<read_value>(team, 1, 1, on_gpu.data() - 1), "AddressSanitizer");
#endif
}

}  // namespace
}  // namespace multirung::test
