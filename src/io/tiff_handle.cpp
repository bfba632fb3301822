#include "io/tiff_handle.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

thread_local std::array<char, 256> last_error{};

/// The handlers belong to the whole process: a handle can have its own only from libtiff 4.5.
void capture_errors() {
  [[maybe_unused]] static const bool installed = [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler([](const char* /*module*/, const char* format, std::va_list arguments) {
      static_cast<void>(std::vsnprintf(last_error.data(), last_error.size(), format, arguments));
    });
    return true;
  }();
  last_error = {"its pages cannot be followed"};
}

struct Cursor {
  static Cursor& of(thandle_t handle) { return *static_cast<Cursor*>(handle); }

  static toff_t size(thandle_t handle) { return of(handle).file.size(); }

  static tmsize_t read(thandle_t handle, void* to, tmsize_t wanted) {
    const toff_t start = std::min(of(handle).position, size(handle));
    const toff_t count = std::min<toff_t>(wanted, size(handle) - start);
    std::memcpy(to, of(handle).file.data() + start, count);
    of(handle).position += count;
    return static_cast<tmsize_t>(count);
  }

  static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    if (whence == SEEK_CUR) offset += of(handle).position;
    if (whence == SEEK_END) offset += size(handle);
    return of(handle).position = offset;
  }

  static tmsize_t write(thandle_t /*handle*/, void* /*from*/, tmsize_t /*size*/) { return -1; }
  static int close(thandle_t /*handle*/) { return 0; }

  Bytes file;
  toff_t position = 0;
};

/// A file in which writing `hole` only makes it longer.
struct Sparse {
  static int of(thandle_t handle) { return fileno(static_cast<std::FILE*>(handle)); }

  static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    return lseek(of(handle), static_cast<off_t>(offset), whence);
  }
  static toff_t size(thandle_t handle) { return seek(handle, 0, SEEK_END); }
  static tmsize_t read(thandle_t handle, void* to, tmsize_t size) { return ::read(of(handle), to, size); }

  static tmsize_t write(thandle_t handle, void* from, tmsize_t size) {
    if (from != &hole) return ::write(of(handle), from, size);
    return ftruncate(of(handle), lseek(of(handle), size, SEEK_CUR)) == 0 ? size : -1;
  }

  static inline char hole = 0;
};

}  // namespace

TiffHandle open_tiff(const Bytes& file) {
  capture_errors();
  const auto cursor = std::make_shared<Cursor>(Cursor{file});
  TIFF* tiff = TIFFClientOpen("TIFF", "rm", cursor.get(), Cursor::read, Cursor::write, Cursor::seek, Cursor::close,
                              Cursor::size, nullptr, nullptr);
  if (tiff == nullptr) refuse("truncated or damaged: {}", last_error.data());
  return {tiff, [cursor](TIFF* open) { TIFFClose(open); }};
}

TiffSkeleton::TiffSkeleton(const std::filesystem::path& path, bool big) {
  capture_errors();
  std::FILE* file = std::fopen(path.c_str(), "r+b");
  if (file == nullptr) refuse("{}", std::generic_category().message(errno));
  file_.reset(file, std::fclose);
  TIFF* tiff = TIFFClientOpen("TIFF", big ? "w8" : "w", file, Sparse::read, Sparse::write, Sparse::seek, Cursor::close,
                              Sparse::size, nullptr, nullptr);
  check_tiff(tiff != nullptr);
  tiff_.reset(tiff, TIFFClose);
}

Index TiffSkeleton::skip_strip(Index size) const {
  check_tiff(TIFFWriteRawStrip(get(), 0, &Sparse::hole, size) == size);
  return static_cast<Index>(TIFFGetStrileOffset(get(), 0));
}

void check_tiff(bool succeeded) {
  if (!succeeded) refuse("{}", last_error.data());
}

}  // namespace multirung::io
