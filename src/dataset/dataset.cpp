#include "dataset/dataset.hpp"

#include <fmt/ranges.h>
#include <libdeflate.h>

#include <algorithm>

#include "dataset/arrays.hpp"
#include "dataset/benchmark_formats.hpp"
#include "dataset/photo.hpp"
#include "dataset/photo_folder.hpp"
#include "dataset/table.hpp"
#include "io/gzip.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

std::optional<Array> decode_plain_array(const Bytes& file) {
  if (file.text().starts_with(npy_signature)) return decode_npy(file);
  if (has_idx_signature(file.text())) return decode_idx(file);
  return std::nullopt;
}

/// Under the keys of Keras and MedMNIST, or plainer ones.
Dataset decode_archive(const NpzArchive& archive, const DatasetOptions& options) {
  const std::string part = options.split == Split::train ? "train" : "test";
  const auto member = [&](const Strings& keys) {
    const auto key = std::find_first_of(keys.begin(), keys.end(), archive.keys().begin(), archive.keys().end());
    if (key == keys.end()) {
      refuse("it holds the arrays [{}], and none of [{}]", fmt::join(archive.keys(), ", "), fmt::join(keys, ", "));
    }
    return *key;
  };
  const std::string samples = member({"x_" + part, "X_" + part, part + "_images", "x", "X"});
  Dataset data{.values = arrange_samples(archive.read(samples), options.shape), .is_part = samples.contains(part)};
  if (options.wants_labels && options.labels.empty()) {
    data.labels = label_names(archive.read(member({"y_" + part, "Y_" + part, part + "_labels", "y", "Y"})));
  }
  return data;
}

Strings read_labels(const fs::path& path, const Dataset& data) {
  return within(path.string(), [&] {
    const Bytes file = unpacked(path);
    const std::optional<Array> array = decode_plain_array(file);
    return array ? label_names(*array) : decode_label_lines(file.text(), data.size(), data.row_names);
  });
}

Dataset read_one_file(const fs::path& path, DatasetOptions options) {
  if (options.labels.empty()) options.labels = idx_labels_beside(path);
  Dataset data = within(path.string(), [&] { return decode_dataset(unpacked(path), options); });
  data.sources = {path};
  if (options.wants_labels && !options.labels.empty()) {
    data.labels = read_labels(options.labels, data);
    data.sources.push_back(options.labels);
  }
  return data;
}

Dataset read_by_kind(const Paths& paths, const DatasetOptions& options) {
  const fs::path& path = paths.front();
  if (paths.size() > 1 || is_photo(path)) return read_photos(paths, options);
  std::error_code reported_by_map_file;
  const bool is_folder = is_directory(path, reported_by_map_file);
  const Paths files = is_folder ? benchmark_files(path, options.split) : paths;
  if (files.empty()) return read_photos(paths, options);
  Dataset data = extension_of(files[0]) == ".bin" ? read_cifar(files, options) : read_one_file(files[0], options);
  data.is_part = data.is_part || is_folder;
  return data;
}

}  // namespace

Extents Dataset::shape() const {
  Extents extents(values.extents.begin() + 1, values.extents.end());
  std::ranges::rotate(extents, extents.end() - 1);
  return extents;
}

Dataset decode_dataset(const Bytes& file, const DatasetOptions& options) {
  if (file.text().starts_with("PK\3\4")) return decode_archive(NpzArchive(file), options);
  if (const std::optional<Array> array = decode_plain_array(file)) {
    // IDX has no signals of several channels.
    const bool is_image = options.shape.empty() && array->rank() == 3 && has_idx_signature(file.text());
    return {arrange_samples(*array, is_image ? Extents{1, array->extents[1], array->extents[2]} : options.shape)};
  }
  return decode_table(file.text(), options);
}

Dataset read_dataset(const Paths& paths, const DatasetOptions& options) {
  if (!options.shape.empty()) check_sample_shape(options.shape);
  Dataset data = read_by_kind(paths, options);
  if (options.wants_labels && std::ssize(data.labels) != data.size()) {
    if (data.labels.empty()) refuse("{}: it has no labels; name a file of them with --labels", paths.front().string());
    refuse("{}: there are {} labels for {} samples, and the first is '{}'", data.sources.back().string(),
           data.labels.size(), data.size(), data.labels[0]);
  }
  return data;
}

std::uint32_t fingerprint(const Dataset& data) {
  std::uint32_t sum = libdeflate_crc32(0, data.values.bytes.data(), data.values.bytes.size());
  for (const std::string& label : data.labels) sum = libdeflate_crc32(sum, label.c_str(), label.size() + 1);
  return sum;
}

}  // namespace multirung::io
