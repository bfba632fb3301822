// Large arrays: zeroed, aligned to cache lines, and on a GPU or else in huge pages where the system has them.
#pragma once

#include <array>
#include <memory>
#include <multirung/field.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "backend/device.hpp"

namespace multirung {

/// "1.5 GB"
std::string format_bytes(double bytes);

/// Throws TooLargeError, stating the need, if this process can never have `bytes` of memory.
void require_memory(double bytes, const Shape& grid);

/// The lesser of the machine's memory and the container's limit.
double machine_memory();

/// That, or the process's own limit if it is less.
double memory_limit();

/// Zeros, for a result that goes to the caller.
std::vector<double> zeros(Index size);

class Spares;

class ZeroedBytes {
 public:
  ZeroedBytes() = default;
  /// With `spares`, the block comes from there if it can, and goes back there.
  ZeroedBytes(std::size_t size, Spares* spares, Device* device);
  [[nodiscard]] void* data() const { return aligned_; }

 private:
  friend class Spares;

  struct Release {
    std::size_t size;
    Spares* spares;
    Device::Free free_on_device;  ///< Null on the host.
    void operator()(void* block) const;
  };
  using Block = std::unique_ptr<void, Release>;

  Block block_{nullptr, Release{}};
  void* aligned_ = nullptr;
};

/// The blocks that one solver has finished with. Its next solve or set-up asks for the same sizes again.
class Spares {
 public:
  /// Until then it keeps nothing, so that a solver that is used once holds no more than it needs.
  void open() { is_open_ = true; }

  /// Frees the blocks that have lain unused since the last call.
  void drop_idle();

 private:
  friend class ZeroedBytes;

  struct Spare {
    ZeroedBytes::Block block{nullptr, ZeroedBytes::Release{}};
    bool is_idle = false;
  };

  std::array<Spare, 128> spares_;
  bool is_open_ = false;
};

/// On the host, pages cost nothing until they are first touched, so a buffer may be allocated long before it is used.
/// On a device, only kernels may touch the values.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Index size, Spares* spares = nullptr, Device* device = nullptr)
      : bytes_(size * sizeof(T), spares, device), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return size_ * Index{sizeof(T)}; }
  [[nodiscard]] std::span<const T> values() const { return {data(), data() + size_}; }
  T& operator[](Index i) const { return data()[i]; }

 private:
  ZeroedBytes bytes_;
  Index size_ = 0;
};

}  // namespace multirung
