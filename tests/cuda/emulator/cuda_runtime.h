// The CUDA language, emulated: a kernel is a function that is called for each thread of each block.
//
// A block's threads run to their end one after another, the last first. So a barrier needs no code, provided that a
// thread reads from shared memory only what later threads wrote, as a tree of sums does.
#pragma once

#include <cuda_runtime_api.h>

#include <array>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#define __global__
#define __grid_constant__
#define __launch_bounds__(threads, blocks)
#define __shared__ static
inline void __syncthreads() {}

extern dim3 blockIdx;
extern dim3 threadIdx;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
};

namespace emulator {

cudaError_t launch(const cudaKernelNodeParams& kernel, cudaStream_t stream);

}  // namespace emulator

template <class... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* shape, void (*kernel)(Parameters...),
                               Parameters... arguments) {
  std::array<void*, sizeof...(Parameters)> addresses{&arguments...};
  return emulator::launch({emulator::Entry(kernel), shape->gridDim, shape->blockDim, 0, addresses.data()},
                          shape->stream);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
