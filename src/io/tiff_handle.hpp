// libtiff's handles and errors in C++ terms.
#pragma once

#include <tiffio.h>

#include <filesystem>
#include <memory>
#include <optional>

#include "io/bytes.hpp"

namespace multirung::io {

using TiffHandle = std::shared_ptr<TIFF>;

TiffHandle open_tiff(const Bytes& file);

/// For a file whose pages are filled in later.
class TiffSkeleton {
 public:
  TiffSkeleton(const std::filesystem::path& path, bool big);

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }
  /// Leaves a hole for the current page's one strip, and returns where it begins.
  Index skip_strip(Index size) const;

 private:
  std::shared_ptr<std::FILE> file_;
  TiffHandle tiff_;
};

/// Refuses with libtiff's own account of the failure.
void check_tiff(bool succeeded);

/// A tag of the current page, or its default in the standard. `T` must be the type that libtiff gives that tag.
template <class T>
std::optional<T> tiff_tag(TIFF* tiff, std::uint32_t tag) {
  T value{};
  return TIFFGetFieldDefaulted(tiff, tag, &value) == 1 ? std::optional(value) : std::nullopt;
}

}  // namespace multirung::io
