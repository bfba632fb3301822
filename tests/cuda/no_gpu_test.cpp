// With the real CUDA runtime or with none, and with every GPU hidden.
#include <gtest/gtest.h>

#include <multirung/multirung.hpp>

namespace multirung {
namespace {

TEST(WithoutAGpu, TheErrorSaysWhatIsNeededAndTheCpuStillSolves) {
  const Problem problem{.shape = {2}, .c = 4.0};
  try {
    const Solver solver(problem, {.device = "cuda"});
    ADD_FAILURE() << "nothing was thrown";
  } catch (const DeviceError& error) {
    const std::string message = error.what();
    EXPECT_TRUE(message.contains("NVIDIA") || message.contains("MULTIRUNG_CUDA=ON")) << message;
  }
  EXPECT_NEAR(solve(problem, {.f = 2.0}).u[1], 0.5, 1e-8);
}

}  // namespace
}  // namespace multirung
