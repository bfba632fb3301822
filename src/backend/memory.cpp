#include "backend/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <multirung/report.hpp>
#include <new>
#include <sstream>
#include <utility>

namespace multirung {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t smallest_mapping = SIZE_MAX;  // The sanitizer guards only the heap.
#else
constexpr std::size_t smallest_mapping = huge_page / 2;
#endif

constexpr bool is_mapped(std::size_t size) { return size >= smallest_mapping; }
constexpr std::size_t alignment_of(std::size_t size) { return is_mapped(size) ? huge_page : cache_line; }
constexpr std::size_t space_for(std::size_t size) { return size + 2 * alignment_of(size); }

/// First touch is over ten times faster in huge pages.
void ask_for_huge_pages([[maybe_unused]] void* first, [[maybe_unused]] std::size_t size) {
#ifdef MADV_HUGEPAGE
  madvise(first, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace

std::string format_bytes(double bytes) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(bytes < 1e11 ? 1 : 0);
  bytes < 1e8 ? text << bytes / 1e6 << " MB" : text << bytes / 1e9 << " GB";
  return text.str();
}

double machine_memory() {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (double container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) limit = std::min(limit, container);
  return limit;
}

double memory_limit() {
  double limit = machine_memory();
  if (rlimit process{}; getrlimit(RLIMIT_AS, &process) == 0) {
    limit = std::min(limit, static_cast<double>(process.rlim_cur));
  }
  return limit;
}

void require_memory(double bytes, const Shape& grid) {
  constexpr double always_available = 1e7;
  if (bytes < always_available) return;
  const double limit = memory_limit();
  if (bytes <= limit) return;
  std::ostringstream message;
  message << "a grid of shape " << to_string(grid) << " needs about " << format_bytes(bytes)
          << " of memory, and this process can have " << format_bytes(limit) << "; crop or coarsen the grid";
  throw TooLargeError(message.str());
}

std::vector<double> zeros(Index size) {
  std::vector<double> values;
  values.reserve(size);
  void* first = values.data();
  std::size_t space = size * sizeof(double);
  if (std::align(huge_page, huge_page, first, space) != nullptr) ask_for_huge_pages(first, space);
  values.resize(size);
  return values;
}

ZeroedBytes::ZeroedBytes(std::size_t size, Spares* spares, Device* device) {
  const Release release{size, spares, device != nullptr ? device->freeing() : nullptr};
  void* block = nullptr;
  for (std::size_t i = 0; spares != nullptr && block == nullptr && i < spares->spares_.size(); ++i) {
    Block& spare = spares->spares_[i].block;
    if (spare.get_deleter().size == size && spare.get_deleter().free_on_device == release.free_on_device)
      block = spare.release();
  }
  if (device != nullptr) {
    block_ = {aligned_ = block != nullptr ? block : device->allocate(size), release};
    device->clear(aligned_, size);
    return;
  }
  const bool is_fresh = block == nullptr;
  std::size_t space = space_for(size);
  if (is_fresh) {
    block = is_mapped(size) ? mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                            : std::calloc(space, 1);  // NOLINT(cppcoreguidelines-no-malloc)
  }
  if (block == nullptr || block == MAP_FAILED) throw std::bad_alloc();
  block_ = {block, release};
  aligned_ = std::align(alignment_of(size), size, block, space);
  if (!is_fresh) std::fill_n(static_cast<char*>(aligned_), size, 0);
  // A tail of under half a huge page is not worth its waste.
  if (is_fresh && is_mapped(size)) ask_for_huge_pages(aligned_, size + huge_page / 2);
}

void ZeroedBytes::Release::operator()(void* block) const {
  for (std::size_t i = 0; spares != nullptr && spares->is_open_ && i < spares->spares_.size(); ++i) {
    if (spares->spares_[i].block) continue;
    spares->spares_[i] = {{block, Release{size, nullptr, free_on_device}}};
    return;
  }
  if (free_on_device != nullptr) {
    free_on_device(block);
  } else if (is_mapped(size)) {
    munmap(block, space_for(size));
  } else {
    std::free(block);  // NOLINT(cppcoreguidelines-no-malloc)
  }
}

void Spares::drop_idle() {
  for (Spare& spare : spares_) {
    if (std::exchange(spare.is_idle, true)) spare.block.reset();
  }
}

}  // namespace multirung
