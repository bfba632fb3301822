// Arrays on the emulated GPU.
#pragma once

#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cmath>
#include <multirung/multirung.hpp>
#include <vector>

#include "emulator.hpp"

namespace multirung::test {

inline const SetupOptions on_cuda{.threads = 1, .device = "cuda"};

template <class T>
class GpuArray {
 public:
  /// The values arrive when the stream gets to them.
  explicit GpuArray(std::vector<T> values, cudaStream_t stream = nullptr) : on_host_(std::move(values)) {
    EXPECT_EQ(cudaMalloc(&data_, bytes()), cudaSuccess);
    EXPECT_EQ(cudaMemcpyAsync(data_, on_host_.data(), bytes(), cudaMemcpyDefault, stream), cudaSuccess);
  }
  ~GpuArray() { cudaFree(data_); }
  GpuArray(const GpuArray&) = delete;
  GpuArray& operator=(const GpuArray&) = delete;

  [[nodiscard]] std::span<T> span() const { return {static_cast<T*>(data_), on_host_.size()}; }
  [[nodiscard]] Field field(const Shape& shape) const { return {span().data(), shape}; }

  const std::vector<T>& fetch() {
    cudaMemcpyAsync(on_host_.data(), data_, bytes(), cudaMemcpyDefault, nullptr);
    cudaStreamSynchronize(nullptr);
    return on_host_;
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return on_host_.size() * sizeof(T); }

  std::vector<T> on_host_;
  void* data_ = nullptr;
};

/// Over the norm of `exact`.
inline double distance(std::span<const double> u, std::span<const double> exact) {
  EXPECT_EQ(u.size(), exact.size());
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    error += (u[i] - exact[i]) * (u[i] - exact[i]);
    size += exact[i] * exact[i];
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

/// Each test starts with the usual machine, and must give back all its memory.
class OnGpu : public testing::Test {
 protected:
  void TearDown() override {
    emulator::machine = {};
    EXPECT_EQ(emulator::bytes_in_use(), 0);
  }
};

}  // namespace multirung::test
