// Large arrays: zeroed, aligned to cache lines, and in huge pages where the system has them.
#pragma once

#include <memory>
#include <multirung/field.hpp>
#include <type_traits>

namespace multirung {

/// Throws TooLargeError, stating the need, if this process can never have `bytes` of memory.
void require_memory(double bytes, const Shape& grid);

class ZeroedBytes {
 public:
  ZeroedBytes() = default;
  explicit ZeroedBytes(std::size_t size);
  [[nodiscard]] void* data() const { return aligned_; }

 private:
  struct Release {
    std::size_t mapped;  ///< 0 if the block came from the heap.
    void operator()(void* block) const;
  };
  std::unique_ptr<void, Release> block_{nullptr, Release{0}};
  void* aligned_ = nullptr;
};

/// Pages cost nothing until they are first touched, so a buffer may be allocated long before it is used.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(Index size) : bytes_(size * sizeof(T)), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return size_ * Index{sizeof(T)}; }
  T& operator[](Index i) const { return data()[i]; }

 private:
  ZeroedBytes bytes_;
  Index size_ = 0;
};

constexpr Index round_up(Index value, Index multiple) { return (value + multiple - 1) / multiple * multiple; }

}  // namespace multirung
