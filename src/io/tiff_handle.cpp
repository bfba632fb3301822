#include "io/tiff_handle.hpp"

#include <algorithm>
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

}  // namespace

TiffHandle open_tiff(const Bytes& file) {
  capture_errors();
  const auto cursor = std::make_shared<Cursor>(Cursor{file});
  TIFF* tiff = TIFFClientOpen("TIFF", "rm", cursor.get(), Cursor::read, Cursor::write, Cursor::seek, Cursor::close,
                              Cursor::size, nullptr, nullptr);
  if (tiff == nullptr) refuse("truncated or damaged: {}", last_error.data());
  return {tiff, [cursor](TIFF* open) { TIFFClose(open); }};
}

TiffHandle create_tiff(const std::filesystem::path& path, bool big) {
  capture_errors();
  TIFF* tiff = TIFFOpen(path.c_str(), big ? "w8" : "w");
  check_tiff(tiff != nullptr);
  return {tiff, TIFFClose};
}

void check_tiff(bool succeeded) {
  if (!succeeded) refuse("{}", last_error.data());
}

}  // namespace multirung::io
