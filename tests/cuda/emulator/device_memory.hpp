// Memory that faults if the host touches it, and whose blocks the address sanitizer guards.
#pragma once

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <map>

namespace emulator {

class DeviceMemory {
 public:
  struct Block {
    std::size_t size;
    int device;
  };

  /// While one lives, the memory can be read and written.
  class Opened {
   public:
    explicit Opened(const DeviceMemory& memory) : memory_(memory) { memory_.protect(PROT_READ | PROT_WRITE); }
    ~Opened() { memory_.protect(PROT_NONE); }
    Opened(const Opened&) = delete;
    Opened& operator=(const Opened&) = delete;

   private:
    const DeviceMemory& memory_;
  };

  /// It is full of NaN, and of integers that are out of range.
  std::byte* allocate(std::size_t size, int device) {
    std::byte* first = base_ + guard;
    for (const auto& [start, block] : blocks_) {
      if (first + size + guard <= start) break;
      first = start + (block.size + 2 * guard - 1) / guard * guard;
    }
    if (first + size + guard > end_) {
      ASAN_POISON_MEMORY_REGION(end_, first + size + guard - end_);
      end_ = first + size + guard;
    }
    blocks_[first] = {size, device};
    in_use_ += size;
    const Opened opened(*this);
    ASAN_UNPOISON_MEMORY_REGION(first, size);
    std::memset(first, 0xFF, size);
    return first;
  }

  bool free(void* first) {
    const auto block = blocks_.extract(static_cast<std::byte*>(first));
    if (block.empty()) return false;
    ASAN_POISON_MEMORY_REGION(first, block.mapped().size);
    in_use_ -= block.mapped().size;
    // Each page that has been touched makes opening slower.
    madvise(first, block.mapped().size, MADV_DONTNEED);
    return true;
  }

  [[nodiscard]] const Block* block_of(const void* address) const {
    auto found = blocks_.upper_bound(static_cast<const std::byte*>(address));
    if (found == blocks_.begin()) return nullptr;
    --found;
    return address < found->first + found->second.size ? &found->second : nullptr;
  }

  [[nodiscard]] bool spans(const void* address) const { return address >= base_ && address < base_ + span; }
  [[nodiscard]] std::size_t in_use() const { return in_use_; }

 private:
  static constexpr std::size_t span = std::size_t{32} << 30;
  static constexpr std::size_t guard = 4096;

  void protect(int access) const { mprotect(base_, end_ - base_, access); }

  std::byte* base_ =
      static_cast<std::byte*>(mmap(nullptr, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::byte* end_ = base_;
  std::map<std::byte*, Block, std::less<>> blocks_;
  std::size_t in_use_ = 0;
};

}  // namespace emulator
