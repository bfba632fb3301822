#include "io/gzip.hpp"

#include <libdeflate.h>

#include "io/refuse.hpp"

namespace multirung::io {

Bytes gunzip(const Bytes& file) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  // The file states its size only modulo 2^32, and member by member. Room that is not touched costs nothing.
  constexpr Index usual_ratio = 10;
  for (Index room = usual_ratio * file.size();; room *= 4) {
    const Buffer<std::byte> contents(room);
    Index size = 0;
    Bytes rest = file;
    libdeflate_result result = LIBDEFLATE_SUCCESS;
    while (result == LIBDEFLATE_SUCCESS) {
      if (rest.size() == 0) return contents.bytes().slice(0, size);
      std::size_t read = 0;
      std::size_t written = 0;
      result = libdeflate_gzip_decompress_ex(inflater.get(), rest.data(), rest.size(), contents.data() + size,
                                             room - size, &read, &written);
      rest = rest.from(static_cast<Index>(read));
      size += static_cast<Index>(written);
    }
    if (result != LIBDEFLATE_INSUFFICIENT_SPACE || room > best_deflate_ratio * file.size())
      refuse("truncated or damaged: it does not decompress");
  }
}

Bytes unpacked(const std::filesystem::path& path) {
  const Bytes file = map_file(path);
  return file.text().starts_with(gzip_signature) ? gunzip(file) : file;
}

}  // namespace multirung::io
