// Memory with shared ownership: a mapped file, a fresh buffer, or a part of either.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <multirung/field.hpp>
#include <span>
#include <string_view>

namespace multirung::io {

/// No deflate stream expands by more, which exposes a false size in a PNG or zip header.
constexpr Index best_deflate_ratio = 1032;

/// Read-only bytes that live as long as any copy or slice of them.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const std::byte> data, Index size) : data_(std::move(data)), size_(size) {}

  [[nodiscard]] const std::byte* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] std::string_view text() const;

  /// Refuses, as a truncated file, a range that is not all there.
  [[nodiscard]] Bytes slice(Index offset, Index size) const;
  [[nodiscard]] Bytes from(Index offset) const { return slice(offset, size_ - offset); }

  /// If they are a file's, their pages leave the process's memory until they are next read.
  void put_away() const;

 private:
  friend Bytes map_file(const std::filesystem::path& path, bool is_all_wanted);

  std::shared_ptr<const std::byte> data_;
  Index size_ = 0;
  bool is_file_ = false;
};

/// The contents of a regular file, without a copy. Unless it `is_all_wanted`, only what is touched is read.
Bytes map_file(const std::filesystem::path& path, bool is_all_wanted = true);

/// Refuses more than the machine holds.
void check_memory(double bytes);

/// Uninitialised memory, on huge pages where the system has them. Refuses more than the machine holds.
std::shared_ptr<std::byte> allocate(Index size);

/// An uninitialised array to fill, and then to share as `Bytes`.
template <class T>
class Buffer {
 public:
  explicit Buffer(Index count) : memory_(allocate(count * Index{sizeof(T)})), count_(count) {}

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.get()); }
  [[nodiscard]] std::span<T> span() const { return {data(), static_cast<std::size_t>(count_)}; }
  [[nodiscard]] Bytes bytes() const { return {memory_, count_ * Index{sizeof(T)}}; }

 private:
  std::shared_ptr<std::byte> memory_;
  Index count_;
};

}  // namespace multirung::io
