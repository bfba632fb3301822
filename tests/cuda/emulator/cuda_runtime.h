// The CUDA language, emulated: a kernel is a function that is called for each thread of each block.
//
// A block's threads run to their end one after another, the last first. So a barrier needs no code, provided that a
// thread reads from shared memory only what later threads wrote, as a tree of sums does.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <span>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#define __global__
#define __grid_constant__
#define __launch_bounds__(threads, blocks)
#define __shared__ static
inline void __syncthreads() {}

struct dim3 {
  dim3(unsigned length = 1) : x(length) {}

  unsigned x;
};

inline dim3 blockIdx;
inline dim3 threadIdx;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  cudaStream_t stream;
};

namespace emulator {

/// Changes each word that is an address of the host's, so that following it faults.
void spoil_host_addresses(std::span<std::byte> argument);
cudaError_t queue_kernel(const cudaLaunchConfig_t& shape, std::function<void()> thread);

}  // namespace emulator

template <class... Parameters>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* shape, void (*kernel)(Parameters...),
                               Parameters... arguments) {
  static_assert((sizeof(Parameters) + ...) <= 4096, "older GPUs take no more");
  (emulator::spoil_host_addresses(std::as_writable_bytes(std::span(&arguments, 1))), ...);
  return emulator::queue_kernel(*shape, [=] { kernel(arguments...); });
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
