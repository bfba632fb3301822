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

namespace multirung {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t smallest_mapping = SIZE_MAX;  // The sanitizer guards only the heap.
#else
constexpr std::size_t smallest_mapping = huge_page / 2;
#endif

/// The least of the machine's memory, the container's limit and the process's.
double memory_limit() {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (double container = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> container) limit = std::min(limit, container);
  if (rlimit process{}; getrlimit(RLIMIT_AS, &process) == 0) {
    limit = std::min(limit, static_cast<double>(process.rlim_cur));
  }
  return limit;
}

std::string in_units(double bytes) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(bytes < 1e11 ? 1 : 0) << bytes / 1e9 << " GB";
  return text.str();
}

}  // namespace

void require_memory(double bytes, const Shape& grid) {
  constexpr double always_available = 1e7;
  if (bytes < always_available) return;
  const double limit = memory_limit();
  if (bytes <= limit) return;
  std::ostringstream message;
  message << "a grid of shape " << to_string(grid) << " needs about " << in_units(bytes)
          << " of memory, and this process can have " << in_units(limit) << "; crop or coarsen the grid";
  throw TooLargeError(message.str());
}

ZeroedBytes::ZeroedBytes(std::size_t size) {
  const bool mapped = size >= smallest_mapping;
  const std::size_t alignment = mapped ? huge_page : cache_line;
  std::size_t space = size + 2 * alignment;
  void* block = mapped ? mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : std::calloc(space, 1);  // NOLINT(cppcoreguidelines-no-malloc)
  if (block == nullptr || block == MAP_FAILED) throw std::bad_alloc();
  block_ = {block, Release{mapped ? space : 0}};
  aligned_ = std::align(alignment, size, block, space);
#ifdef MADV_HUGEPAGE
  // First touch is over ten times faster in huge pages. A tail of under half a one is not worth its waste.
  if (mapped) madvise(aligned_, (size + huge_page / 2) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

void ZeroedBytes::Release::operator()(void* block) const {
  if (mapped > 0) {
    munmap(block, mapped);
  } else {
    std::free(block);  // NOLINT(cppcoreguidelines-no-malloc)
  }
}

}  // namespace multirung
