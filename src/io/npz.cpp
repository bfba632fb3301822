// libzip reads the directory. libdeflate inflates and checks the members, several times faster and without a copy.
#include "io/npz.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libdeflate.h>
#include <zip.h>

#include <algorithm>

#include "io/npy.hpp"
#include "io/refuse.hpp"
#include "io/shared_file.hpp"

namespace multirung::io {
namespace {

Bytes inflate(const Bytes& packed, zip_uint64_t size) {
  if (std::cmp_greater(size, packed.size() * best_deflate_ratio)) {
    refuse("damaged: {} compressed bytes cannot hold the {} that it claims", packed.size(), size);
  }
  const Buffer<std::byte> result(static_cast<Index>(size));
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  if (libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(), result.data(), size, nullptr) !=
      LIBDEFLATE_SUCCESS) {
    refuse("damaged: it does not decompress");
  }
  return result.bytes();
}

}  // namespace

NpzArchive::NpzArchive(Bytes file)
    : file_(std::move(file)), source_(zip_source_buffer_create(file_.data(), file_.size(), 0, nullptr)) {
  zip_t* opened = zip_open_from_source(source_, ZIP_RDONLY, nullptr);
  if (opened == nullptr) {
    zip_source_free(source_);
    refuse("not a whole .npz archive: it is truncated or damaged, or of another format");
  }
  archive_.reset(opened, zip_discard);

  constexpr std::string_view suffix = ".npy";
  for (zip_int64_t index = 0; index < zip_get_num_entries(opened, 0); ++index) {
    const char* name = zip_get_name(opened, index, 0);
    if (name == nullptr) refuse("damaged: {}", zip_strerror(opened));
    std::string_view key = name;
    if (key.ends_with(suffix)) key.remove_suffix(suffix.size());
    if (std::ranges::contains(keys_, key)) refuse("it holds two arrays named '{}'", key);
    keys_.emplace_back(key);
  }
}

Array NpzArchive::read(std::string_view key, const Crop& crop) const {
  const Bytes file = member(key, crop.ranks);
  return within(key, [&] { return decode_npy(file, crop); });
}

Bytes NpzArchive::member(std::string_view key, const Communicator& ranks) const {
  const auto found = std::ranges::find(keys_, key);
  if (found == keys_.end()) refuse("no array is named '{}'; it holds {}", key, fmt::join(keys_, ", "));
  return within(key, [&] { return unpack(found - keys_.begin(), ranks); });
}

Bytes NpzArchive::unpack(std::size_t index, const Communicator& ranks) const {
  zip_stat_t entry;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
      zip_fopen_index(archive_.get(), index, ZIP_FL_COMPRESSED), zip_fclose);
  if (!stream || zip_stat_index(archive_.get(), index, 0, &entry) != 0) refuse("{}", zip_strerror(archive_.get()));
  if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE) {
    refuse("zip compression method {} is not one that NumPy writes", entry.comp_method);
  }

  // libzip has no call for where a member starts, but reading its first byte leaves the source just past it.
  char first = 0;
  if (zip_fread(stream.get(), &first, 1) != 1) refuse("damaged: it holds no data");
  const Bytes packed = file_.slice(zip_source_tell(source_) - 1, static_cast<Index>(entry.comp_size));

  Bytes contents = entry.comp_method == ZIP_CM_STORE ? packed : inflate(packed, entry.size);
  if (checksum(contents, ranks) != entry.crc) refuse("damaged: its checksum is wrong");
  return contents;
}

}  // namespace multirung::io
