#include "backend/cuda/gpu.hpp"

#include <algorithm>
#include <multirung/device.hpp>
#include <multirung/report.hpp>
#include <utility>

#include "backend/memory.hpp"

namespace multirung::cuda {
namespace {

// A release cannot throw. What makes one fail also fails the next call, unless the process is ending.
void free_block(void* block) { static_cast<void>(cudaFree(block)); }

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

/// Throws unless there is a driver that serves, and a GPU.
int count_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  const auto refuse = [](const std::string& cause) {
    return DeviceError("device is 'cuda', and " + cause + ", or use \"cpu\"");
  };
  const std::string wanted = "one for CUDA " + std::to_string(CUDART_VERSION / 1000) + " or later";
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    throw refuse("no NVIDIA driver was found; run on a machine with an NVIDIA GPU and a driver, " + wanted);
  }
  if (status == cudaErrorInsufficientDriver) {
    throw refuse("the NVIDIA driver is too old: it serves up to CUDA " + version_text(driver) + "; install " + wanted);
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    throw refuse("no NVIDIA GPU was found; see that nvidia-smi lists one and CUDA_VISIBLE_DEVICES does not hide it");
  }
  throw refuse("CUDA could not start (" + std::string(cudaGetErrorString(status)) + "); see that nvidia-smi runs");
}

}  // namespace

Gpu::Gpu(std::optional<int> number) : results_(nullptr, free_block) {
  const int count = count_gpus();
  if (number >= count) {
    throw DeviceError("device is 'cuda:" + std::to_string(*number) +
                      "', and the last GPU here is cuda:" + std::to_string(count - 1));
  }
  check(cudaGetDevice(&number_), "be selected");
  number_ = number.value_or(number_);
  constexpr std::size_t bytes = (most_partial_results + 1) * largest_result;
  results_.reset(allocate(bytes));
  clear(result(), bytes);  // A result's padding is copied too.
}

Gpu::Turn::Turn(const Gpu& gpu) {
  int current = 0;
  gpu.check(cudaGetDevice(&current), "be selected");
  if (current == gpu.number_) return;
  gpu.check(cudaSetDevice(gpu.number_), "be selected");
  callers_ = current;
}

Gpu::Turn::~Turn() {
  if (callers_) static_cast<void>(cudaSetDevice(*callers_));
}

std::string Gpu::name() const { return "the GPU cuda:" + std::to_string(number_); }

void Gpu::check(cudaError_t status, std::string_view action) const {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the caller's next check would find it.
  std::string message = name().append(" could not ").append(action).append(": ") + cudaGetErrorString(status);
  int major = 0;
  int minor = 0;
  if ((status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) &&
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, number_) == cudaSuccess &&
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, number_) == cudaSuccess) {
    message += "; build multirung with -DCMAKE_CUDA_ARCHITECTURES=" + std::to_string(10 * major + minor);
  }
  if (status == cudaErrorMemoryAllocation) throw TooLargeError(message + "; free some of its memory");
  throw DeviceError(message);
}

Gpu::Memory Gpu::memory() const {
  const Turn turn(*this);
  Memory found;
  check(cudaMemGetInfo(&found.free, &found.total), "report its memory");
  return found;
}

double Gpu::total_memory() const { return static_cast<double>(memory().total); }

void Gpu::refuse_memory(const std::string& need) const {
  const Memory now = memory();
  throw TooLargeError(need + ", and " + name() + " has " + format_bytes(static_cast<double>(now.free)) + " free of " +
                      format_bytes(static_cast<double>(now.total)) +
                      "; free some, crop or coarsen the grid, or use the device \"cpu\"");
}

void Gpu::require_memory(double bytes, const Shape& grid) {
  need_ = "a grid of shape " + to_string(grid) + " needs about " + format_bytes(bytes) + " of memory in all";
  if (bytes > total_memory()) refuse_memory(need_);
}

void* Gpu::allocate(std::size_t bytes) {
  const Turn turn(*this);
  void* block = nullptr;
  const cudaError_t status = cudaMalloc(&block, std::max<std::size_t>(bytes, 1));
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());
    refuse_memory((need_.empty() ? "" : need_ + "; ") + "the next array takes " +
                  format_bytes(static_cast<double>(bytes)));
  }
  check(status, "allocate memory");
  return block;
}

Device::Free Gpu::freeing() const { return free_block; }

bool Gpu::holds(const void* address) const {
  const Turn turn(*this);
  cudaPointerAttributes place{};
  check(cudaPointerGetAttributes(&place, address), "locate an array");
  if (place.type != cudaMemoryTypeDevice) return place.type == cudaMemoryTypeManaged;
  if (place.device == number_) return true;
  throw std::invalid_argument("an array lies on cuda:" + std::to_string(place.device) + ", and the work is on " +
                              name() + "; move the array, or change the device");
}

cudaStream_t Gpu::stream() {
  auto* const own = static_cast<cudaStream_t>(current_stream());
  // A call that threw may have left work on another stream, which may be gone by now.
  if (std::exchange(busy_stream_, own).value_or(own) != own) check(cudaDeviceSynchronize(), "finish its work");
  return own;
}

template <class Add, class Parameters>
void Gpu::add_node(Add add, const Parameters& parameters) {
  cudaGraphNode_t before = last_node_;
  check(add(&last_node_, recording_, before != nullptr ? &before : nullptr, before != nullptr ? 1 : 0, &parameters),
        "record a graph");
}

void Gpu::add_to_recording(const cudaKernelNodeParams& kernel) { add_node(cudaGraphAddKernelNode, kernel); }

void Gpu::clear(void* first, std::size_t bytes) {
  const Turn turn(*this);
  if (bytes == 0) return;
  if (is_recording()) return add_node(cudaGraphAddMemsetNode, cudaMemsetParams{first, bytes, 0, 1, bytes, 1});
  check(cudaMemsetAsync(first, 0, bytes, stream()), "clear an array");
}

void Gpu::copy(const void* from, std::size_t bytes, void* to) {
  const Turn turn(*this);
  if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copy an array");
  wait();
}

void Gpu::wait() {
  if (is_recording()) return;
  const Turn turn(*this);
  check(cudaStreamSynchronize(stream()), "finish its work");
  busy_stream_.reset();
}

std::function<void()> Gpu::record(FunctionRef<void()> job) {
  const Turn turn(*this);
  // Node by node. To capture a stream would forbid other threads to wait for the GPU meanwhile.
  cudaGraph_t empty = nullptr;
  check(cudaGraphCreate(&empty, 0), "record a graph");
  const Owned<cudaGraph_t> graph(empty, cudaGraphDestroy);
  recording_ = graph.get();
  last_node_ = nullptr;
  try {
    job();
  } catch (...) {
    recording_ = nullptr;
    throw;
  }
  recording_ = nullptr;

  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, graph.get(), 0), "prepare a graph");
  return [this, work = std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>>(
                    Owned<cudaGraphExec_t>(ready, cudaGraphExecDestroy))] {
    const Turn later_turn(*this);
    check(cudaGraphLaunch(work.get(), stream()), "launch a graph");
  };
}

}  // namespace multirung::cuda
