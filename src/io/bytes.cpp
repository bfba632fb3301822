#include "io/bytes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <system_error>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr Index huge_page = Index{2} << 20;
constexpr double gigabyte = 1e9;

#ifdef MAP_POPULATE
constexpr int map_at_once = MAP_POPULATE;  // One call in place of a fault every few pages.
#else
constexpr int map_at_once = 0;
#endif

std::shared_ptr<std::byte> map(Index size, int protection, int flags, int descriptor) {
  void* start = mmap(nullptr, size, protection, flags, descriptor, 0);
  if (start == MAP_FAILED) refuse("cannot map {} bytes: {}", size, std::generic_category().message(errno));
  return {static_cast<std::byte*>(start), [size](std::byte* mapped) { munmap(mapped, size); }};
}

}  // namespace

std::string_view Bytes::text() const {
  return {reinterpret_cast<const char*>(data()), static_cast<std::size_t>(size_)};
}

Bytes Bytes::slice(Index offset, Index size) const {
  if (offset < 0 || offset > size_ || size < 0 || size > size_ - offset) {
    refuse("truncated: it ends at byte {}, before the data that it announces at byte {}", size_, offset);
  }
  Bytes part(std::shared_ptr<const std::byte>(data_, data() + offset), size);
  part.is_file_ = is_file_;
  return part;
}

void Bytes::put_away() const {
  if (!is_file_) return;
  const auto into_page = static_cast<Index>(reinterpret_cast<std::uintptr_t>(data()) % sysconf(_SC_PAGESIZE));
  madvise(const_cast<std::byte*>(data() - into_page), into_page + size_, MADV_DONTNEED);
}

Bytes map_file(const std::filesystem::path& path, bool is_all_wanted) {
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) refuse("{}", error.message());
  if (!is_regular_file(status)) refuse("not a regular file");

  const auto close = [](std::FILE* open) { static_cast<void>(std::fclose(open)); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  if (!file) refuse("{}", std::generic_category().message(errno));
  const auto size = static_cast<Index>(file_size(path));
  if (size == 0) refuse("the file is empty");
  Bytes contents(map(size, PROT_READ, MAP_PRIVATE | (is_all_wanted ? map_at_once : 0), fileno(file.get())), size);
  contents.is_file_ = true;
  return contents;
}

void check_memory(double bytes) {
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (bytes > installed) {
    refuse("needs {:.3g} GB of memory, and the machine has {:.3g} GB", bytes / gigabyte, installed / gigabyte);
  }
}

std::shared_ptr<std::byte> allocate(Index size) {
  if (size < huge_page) {
    return {static_cast<std::byte*>(operator new(size)), [](std::byte* start) { operator delete(start); }};
  }
  check_memory(static_cast<double>(size));
  const Index whole_pages = (size + huge_page - 1) / huge_page * huge_page;
  auto memory = map(whole_pages, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
#ifdef MADV_HUGEPAGE
  madvise(memory.get(), whole_pages, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace multirung::io
