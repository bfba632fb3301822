// The part of the CUDA runtime that multirung calls, emulated on the host. The names are NVIDIA's.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <tuple>

namespace emulator {

/// Changes each word that is an address of the host's, so that following it faults.
void spoil_host_addresses(std::span<std::byte> argument);

template <class T>
T next(void**& addresses) {
  return *static_cast<T*>(*addresses++);
}

/// In place of a kernel's address, since the emulator must know its parameters.
struct Entry {
  template <class... Parameters>
  explicit Entry(void (*kernel)(Parameters...))
      : bind([kernel](void** addresses) -> std::function<void()> {
          static_assert(sizeof(std::tuple<Parameters...>) <= 4096, "older GPUs take no more");
          std::tuple<Parameters...> copies{next<Parameters>(addresses)...};
          std::apply([](auto&... copy) { (spoil_host_addresses(std::as_writable_bytes(std::span(&copy, 1))), ...); },
                     copies);
          return [kernel, copies] { std::apply(kernel, copies); };
        }) {}

  /// Copies the arguments, and returns the work of one thread.
  std::function<std::function<void()>(void**)> bind;
};

}  // namespace emulator

// NOLINTBEGIN(readability-identifier-naming)
constexpr int CUDART_VERSION = 13000;

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInsufficientDriver = 35,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorUnsupportedPtxVersion = 222,
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged };
enum cudaMemcpyKind { cudaMemcpyDefault = 4 };
enum cudaDeviceAttr { cudaDevAttrComputeCapabilityMajor = 75, cudaDevAttrComputeCapabilityMinor = 76 };
constexpr unsigned cudaStreamNonBlocking = 1;

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
};

struct dim3 {
  dim3(unsigned length = 1) : x(length) {}

  unsigned x;
};

struct cudaKernelNodeParams {
  emulator::Entry func;
  dim3 gridDim;
  dim3 blockDim;
  unsigned sharedMemBytes = 0;
  void** kernelParams = nullptr;
  void** extra = nullptr;
};

struct cudaMemsetParams {
  void* dst;
  std::size_t pitch;
  unsigned value;
  unsigned elementSize;
  std::size_t width;
  std::size_t height;
};

using cudaGraphNode_t = const void*;
using cudaStream_t = struct EmulatedQueue*;
using cudaGraph_t = EmulatedQueue*;
using cudaGraphExec_t = EmulatedQueue*;

// Python's tests call these through ctypes.
#pragma GCC visibility push(default)
extern "C" {
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaDriverGetVersion(int* version);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t error);

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMalloc(void** block, std::size_t bytes);
cudaError_t cudaFree(void* block);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address);
cudaError_t cudaMemsetAsync(void* first, int value, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags);
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* before,
                                   std::size_t count, const cudaKernelNodeParams* kernel);
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* before,
                                   std::size_t count, const cudaMemsetParams* fill);
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready);
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
