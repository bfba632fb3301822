// It is strict where a GPU might forgive: work waits in its stream until the host asks for it, and a kernel that
// follows an address of the host's faults.
#include <cuda_runtime.h>

#include <cstdint>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "device_memory.hpp"
#include "emulator.hpp"

/// A stream or a graph.
struct EmulatedQueue {
  std::vector<std::function<void()>> work;
};

dim3 blockIdx;
dim3 threadIdx;

namespace emulator {

Machine machine;
Tally tally;

namespace {

struct State {
  std::mutex mutex;
  DeviceMemory memory;
  EmulatedQueue default_stream;
  std::set<cudaStream_t> streams{&default_stream};
};

/// It is never destroyed, since static objects may still hold its memory.
State& state() {
  static auto* const only = new State;
  return *only;
}

thread_local int current_device = 0;

/// As in CUDA, handles 0 and 1 name the default stream.
EmulatedQueue& queue_of(cudaStream_t stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= 1 ? state().default_stream : *stream;
}

cudaError_t queue(cudaStream_t stream, std::function<void()> work) {
  const std::scoped_lock lock(state().mutex);
  queue_of(stream).work.push_back(std::move(work));
  return cudaSuccess;
}

void finish(EmulatedQueue& stream) {
  if (stream.work.empty()) return;
  const DeviceMemory::Opened opened(state().memory);
  for (const auto& work : std::exchange(stream.work, {})) work();
}

cudaError_t judge(const cudaKernelNodeParams& kernel) {
  if (!machine.has_code_for_gpu) return cudaErrorNoKernelImageForDevice;
  const bool fits = kernel.gridDim.x > 0 && kernel.gridDim.x <= INT32_MAX && kernel.blockDim.x <= 1024;
  return fits ? cudaSuccess : cudaErrorInvalidConfiguration;
}

std::function<void()> work_of(const cudaKernelNodeParams& kernel) {
  return [blocks = kernel.gridDim.x, threads = kernel.blockDim.x, thread = kernel.func.bind(kernel.kernelParams)] {
    for (unsigned block = 0; block < blocks; ++block) {
      blockIdx.x = machine.runs_backwards ? blocks - 1 - block : block;
      for (threadIdx.x = threads; threadIdx.x-- > 0;) thread();
    }
  };
}

/// Each node must depend on the one before it.
cudaError_t append(cudaGraphNode_t* node, EmulatedQueue& graph, std::span<const cudaGraphNode_t> before,
                   std::function<void()> work) {
  if (graph.work.empty() ? !before.empty() : before.size() != 1 || before[0] != &graph.work.back())
    return cudaErrorInvalidValue;
  *node = &graph.work.emplace_back(std::move(work));
  return cudaSuccess;
}

}  // namespace

std::size_t bytes_in_use() { return state().memory.in_use(); }

void spoil_host_addresses(std::span<std::byte> argument) {
  for (; argument.size() >= sizeof(void*); argument = argument.subspan(sizeof(void*))) {
    char* address = nullptr;
    std::memcpy(&address, argument.data(), sizeof address);
    const auto bits = reinterpret_cast<std::uintptr_t>(address);
    const bool may_be_address = bits >> 40 != 0 && bits >> 48 == 0 && !state().memory.spans(address);
    if (may_be_address && msync(address - bits % 4096, 1, MS_ASYNC) == 0) argument[7] = std::byte{0x4D};
  }
}

cudaError_t launch(const cudaKernelNodeParams& kernel, cudaStream_t stream) {
  ++tally.launches;
  const cudaError_t status = judge(kernel);
  return status != cudaSuccess ? status : queue(stream, work_of(kernel));
}

}  // namespace emulator

using emulator::machine;
using emulator::state;
using emulator::tally;

cudaError_t cudaGetDeviceCount(int* count) {
  if (machine.driver / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  *count = machine.gpus;
  return machine.gpus > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = machine.driver;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = emulator::current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= machine.gpus) return cudaErrorInvalidDevice;
  emulator::current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? 7 : 5;
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  const std::scoped_lock lock(state().mutex);
  for (EmulatedQueue* stream : state().streams) emulator::finish(*stream);
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t error) {
  if (error == cudaErrorNoKernelImageForDevice) return "no kernel image";
  return "an emulated error";
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  const std::scoped_lock lock(state().mutex);
  *total = machine.memory;
  *free = machine.memory - state().memory.in_use();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** block, std::size_t bytes) {
  const std::scoped_lock lock(state().mutex);
  if (state().memory.in_use() + bytes > machine.memory) return cudaErrorMemoryAllocation;
  ++tally.allocations;
  *block = state().memory.allocate(bytes, emulator::current_device);
  return cudaSuccess;
}

cudaError_t cudaFree(void* block) {
  if (const cudaError_t status = cudaDeviceSynchronize(); status != cudaSuccess) return status;
  const std::scoped_lock lock(state().mutex);
  return state().memory.free(block) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  const std::scoped_lock lock(state().mutex);
  const auto* block = state().memory.block_of(address);
  *attributes = {block != nullptr ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered,
                 block != nullptr ? block->device : -2};
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* first, int value, std::size_t bytes, cudaStream_t stream) {
  if (!state().memory.spans(first)) return cudaErrorInvalidValue;
  return emulator::queue(stream, [=] { std::memset(first, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  if (!state().memory.spans(from)) tally.bytes_to_device += bytes;
  if (!state().memory.spans(to)) tally.bytes_to_host += bytes;
  return emulator::queue(stream, [=] { std::memcpy(to, from, bytes); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  const std::scoped_lock lock(state().mutex);
  state().streams.insert(*stream = new EmulatedQueue);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const std::scoped_lock lock(state().mutex);
  emulator::finish(*stream);
  state().streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const std::scoped_lock lock(state().mutex);
  emulator::finish(emulator::queue_of(stream));
  return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  *graph = new EmulatedQueue;
  return cudaSuccess;
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* before,
                                   std::size_t count, const cudaKernelNodeParams* kernel) {
  const cudaError_t status = emulator::judge(*kernel);
  return status != cudaSuccess ? status : emulator::append(node, *graph, {before, count}, emulator::work_of(*kernel));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* before,
                                   std::size_t count, const cudaMemsetParams* fill) {
  if (fill->elementSize != 1 || fill->height != 1 || !state().memory.spans(fill->dst)) return cudaErrorInvalidValue;
  return emulator::append(node, *graph, {before, count},
                          [own = *fill] { std::memset(own.dst, static_cast<int>(own.value), own.width); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long /*flags*/) {
  *ready = new EmulatedQueue(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) {
  ++tally.launches;
  return emulator::queue(stream, [ready] {
    for (const auto& work : ready->work) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) {
  const cudaError_t status = cudaDeviceSynchronize();
  delete ready;
  return status;
}
