#include "io/read_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "io/dtype.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/pixels.hpp"
#include "io/png.hpp"
#include "io/refuse.hpp"
#include "io/slices.hpp"
#include "io/tiff.hpp"

namespace multirung::io {
namespace {

std::optional<Array> decode_samples(const Bytes& file, const Crop& crop = {}) {
  if (has_tiff_signature(file.text())) return decode_tiff(file, crop);
  if (!file.text().starts_with(png_signature)) return std::nullopt;
  const Array samples = decode_png(file);
  return samples.cropped(crop.of(samples.extents));
}

std::optional<Array> decode_image(const Bytes& file, const Crop& crop) {
  bool is_stack = false;
  const auto choose = [&](const Extents& extents) {
    is_stack = extents[page_axis] > 1;
    return window_of_samples(extents, crop);
  };
  const std::optional<Array> samples = decode_samples(file, {choose});
  return samples ? std::optional(pixel_labels(*samples, is_stack, crop.ranks)) : std::nullopt;
}

Array read_slice(const std::filesystem::path& path) {
  return within(path.filename().string(), [&] {
    const std::optional<Array> samples = decode_samples(map_file(path));
    if (!samples) refuse("not a PNG or TIFF image");
    if (samples->extents[page_axis] > 1) refuse("it is a stack of {} pages, not a slice", samples->extents[page_axis]);
    return *samples;
  });
}

/// Channels are merged after stacking, since one slice of a colour volume may happen to be all grey.
Array read_folder(const std::filesystem::path& folder, const Crop& crop) {
  const std::vector<std::filesystem::path> paths = list_slices(folder);
  const Array first = read_slice(paths.front());
  Extents extents = first.extents;
  extents[page_axis] = std::ssize(paths);
  const Window window = window_of_samples(extents, crop);
  const PageStack samples(extents, size_of(first.type), window);

  for (Index page = window.start[page_axis]; page < window.start[page_axis] + window.extents[page_axis]; ++page) {
    const Array slice = page == 0 ? first : read_slice(paths[page]);
    const std::string pair = paths[page].filename().string() + " and " + paths.front().filename().string();
    if (slice.extents[row_axis] != extents[row_axis] || slice.extents[column_axis] != extents[column_axis]) {
      refuse("{} differ in size: {} by {} against {} by {}", pair, slice.extents[row_axis], slice.extents[column_axis],
             extents[row_axis], extents[column_axis]);
    }
    if (slice.extents != first.extents || slice.type != first.type || slice.palette != first.palette) {
      refuse("{} differ in bit depth, channels or palette; save every slice in the same way", pair);
    }
    samples.fill(page, [&](std::byte* to) { std::memcpy(to, slice.bytes.data(), first.bytes.size()); });
  }
  Array stack(samples.bytes(), first.type, window.extents);
  stack.palette = first.palette;
  return pixel_labels(stack, paths.size() > 1, crop.ranks);
}

Array read_member(const NpzArchive& archive, const std::string& key, const Crop& crop) {
  if (!key.empty()) return archive.read(key, crop);
  if (archive.keys().size() != 1)
    refuse("it holds the arrays [{}]; give the key of one", fmt::join(archive.keys(), ", "));
  return archive.read(archive.keys().front(), crop);
}

/// A file that says what it is stays that, unless it has the very size of the raw volume.
bool is_raw(const Bytes& file, const ReadOptions& options) {
  if (options.shape.empty()) return false;
  const std::string_view text = file.text();
  const bool has_signature = text.starts_with(npz_signature) || text.starts_with(npy_signature) ||
                             text.starts_with(png_signature) || has_tiff_signature(text);
  return !has_signature || std::ssize(text) == element_count(options.shape) * parse_dtype(options.dtype).size;
}

}  // namespace

Array decode_array(const Bytes& file, const ReadOptions& options) {
  if (options.shape.empty() != options.dtype.empty()) refuse("a raw volume needs both a shape and a dtype");
  if (is_raw(file, options))
    return decode_numbers(file, parse_dtype(options.dtype), options.shape, Order::c, options.crop);
  if (file.text().starts_with(npz_signature)) return read_member(NpzArchive(file), options.key, options.crop);
  if (file.text().starts_with(npy_signature)) return decode_npy(file, options.crop);
  if (const std::optional<Array> image = decode_image(file, options.crop)) return *image;
  refuse("not a .npy, .npz, PNG or TIFF file; if it is a raw volume of {} bytes, give its shape and dtype",
         file.size());
}

Array read_array(const std::filesystem::path& path, const ReadOptions& options) {
  return within(path.string(), [&] {
    std::error_code reported_by_map_file;
    return is_directory(path, reported_by_map_file) ? read_folder(path, options.crop)
                                                    : decode_array(map_file(path, !options.crop.choose), options);
  });
}

}  // namespace multirung::io
