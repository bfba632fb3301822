// A device over the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <string_view>

#include "backend/device.hpp"

namespace multirung::cuda {

class Gpu final : public Device {
 public:
  static constexpr Index most_partial_results = 8192;
  static constexpr std::size_t largest_result = 64;

  /// By default the thread's current one.
  explicit Gpu(std::optional<int> number);

  /// Makes the GPU the thread's current one, and then puts back the caller's.
  class Turn {
   public:
    explicit Turn(const Gpu& gpu);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    std::optional<int> callers_;
  };

  void require_memory(double bytes, const Shape& grid) override;
  [[nodiscard]] double total_memory() const override;
  [[nodiscard]] void* allocate(std::size_t bytes) override;
  [[nodiscard]] Free freeing() const override;
  [[nodiscard]] bool holds(const void* address) const override;
  void clear(void* first, std::size_t bytes) override;
  void copy(const void* from, std::size_t bytes, void* to) override;
  void wait() override;
  [[nodiscard]] std::function<void()> record(FunctionRef<void()> job) override;

  // Call these during a turn.
  [[nodiscard]] bool is_recording() const { return recording_ != nullptr; }
  void add_to_recording(const cudaKernelNodeParams& kernel);
  /// Where to queue work that is not being recorded.
  [[nodiscard]] cudaStream_t stream();
  /// Throws DeviceError unless the status is success. `action` follows "could not".
  void check(cudaError_t status, std::string_view action) const;

  /// Room for reductions.
  [[nodiscard]] void* result() const { return results_.get(); }
  [[nodiscard]] void* partial_results() const { return static_cast<char*>(result()) + largest_result; }

 private:
  struct Memory {
    std::size_t free = 0;
    std::size_t total = 0;
  };

  /// After the last one.
  template <class Add, class Parameters>
  void add_node(Add add, const Parameters& parameters);

  [[nodiscard]] Memory memory() const;
  [[nodiscard]] std::string name() const;
  [[noreturn]] void refuse_memory(const std::string& need) const;

  int number_ = 0;
  std::unique_ptr<void, Free> results_;
  std::string need_;  ///< Of the work in hand, as a clause.
  std::optional<cudaStream_t> busy_stream_;
  cudaGraph_t recording_ = nullptr;
  cudaGraphNode_t last_node_ = nullptr;
};

}  // namespace multirung::cuda
