#include "dataset/benchmark_formats.hpp"

#include <algorithm>

#include "dataset/arrays.hpp"
#include "dataset/table.hpp"
#include "io/dtype.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view idx_type_codes = "\x08\x09\x0B\x0C\x0D\x0E";
constexpr std::array idx_types{"u1", "i1", ">i2", ">i4", ">f4", ">f8"};

constexpr Index cifar_side = 32;
constexpr Index cifar_pixels = cifar_side * cifar_side;
constexpr Index cifar_values = 3 * cifar_pixels;

/// CIFAR-10 has one, and CIFAR-100 a coarse one and then a fine one.
Index cifar_label_bytes(const Bytes& file) {
  for (const Index labels : {1, 2}) {
    if (file.size() % (labels + cifar_values) == 0) return labels;
  }
  refuse("truncated, or not CIFAR's binary version: {} bytes are not whole records of 3073 or 3074", file.size());
}

void name_cifar_classes(const fs::path& list, Strings& labels) {
  within(list.string(), [&] {
    const Strings names = decode_label_lines(map_file(list).text());
    for (std::string& label : labels) {
      if (std::stoul(label) >= names.size()) refuse("it has no name for class {}", label);
      label = names[std::stoul(label)];
    }
  });
}

}  // namespace

bool has_idx_signature(std::string_view file) {
  return file.size() >= 4 && file[0] == 0 && file[1] == 0 && idx_type_codes.contains(file[2]);
}

Array decode_idx(const Bytes& file) {
  const Index rank = static_cast<unsigned char>(file.text()[3]);
  if (rank == 0) refuse("damaged IDX file: it has no axes");
  const std::vector<double> extents = to_vector(decode_numbers(file.slice(4, 4 * rank), parse_dtype(">u4"), {rank}));
  const Dtype dtype = parse_dtype(idx_types.at(idx_type_codes.find(file.text()[2])));
  return decode_numbers(file.from(4 + 4 * rank), dtype, Extents(extents.begin(), extents.end()));
}

fs::path idx_labels_beside(const fs::path& images) {
  std::string name = images.filename().string();
  for (const auto& [of_images, of_labels] : {std::pair{"images", "labels"}, {"idx3", "idx1"}}) {
    const std::size_t at = name.rfind(of_images);
    if (at == std::string::npos) return {};
    name.replace(at, std::strlen(of_images), of_labels);
  }
  const fs::path same = images.parent_path() / name;
  for (const fs::path& labels : {same, fs::path(same) += ".gz", fs::path(same).replace_extension()}) {
    if (std::error_code absent; is_regular_file(labels, absent)) return labels;
  }
  return {};
}

Dataset decode_cifar(std::span<const Bytes> files) {
  Index count = 0;
  for (const Bytes& file : files) count += file.size() / (cifar_label_bytes(file) + cifar_values);
  const Buffer<std::uint8_t> values(count * cifar_values);
  Dataset data{Array(values, {count, cifar_side, cifar_side, 3})};
  std::uint8_t* to = values.data();
  for (const Bytes& file : files) {
    const Index label_bytes = cifar_label_bytes(file);
    for (Index at = label_bytes; at < file.size(); at += label_bytes + cifar_values) {
      const auto* planes = reinterpret_cast<const std::uint8_t*>(file.data() + at);
      if (planes[-1] >= (label_bytes == 1 ? 10 : 100)) {
        refuse("not CIFAR's binary version: record {} has the label {}", data.labels.size(), planes[-1]);
      }
      data.labels.push_back(std::to_string(planes[-1]));
      for (Index pixel = 0; pixel < cifar_pixels; ++pixel) {
        for (Index channel = 0; channel < 3; ++channel) *to++ = planes[channel * cifar_pixels + pixel];
      }
    }
  }
  return data;
}

Dataset read_cifar(const Paths& paths, const DatasetOptions& options) {
  if (!options.labels.empty()) refuse("--labels does not apply to CIFAR files, which hold their own");
  std::vector<Bytes> files;
  for (const fs::path& path : paths) {
    within(path.string(), [&] { cifar_label_bytes(files.emplace_back(map_file(path))); });
  }
  Dataset data = within(paths.front().string(), [&] {
    Dataset decoded = decode_cifar(files);
    if (!options.shape.empty() && options.shape != decoded.shape()) {
      refuse("its samples of {} do not fit the shape {}", to_string(decoded.shape()), to_string(options.shape));
    }
    return decoded;
  });
  data.sources = paths;
  const fs::path list = paths.front().parent_path() /
                        (cifar_label_bytes(files.front()) == 1 ? "batches.meta.txt" : "fine_label_names.txt");
  if (exists(list)) name_cifar_classes(list, data.labels);
  return data;
}

Paths benchmark_files(const fs::path& folder, Split split) {
  Paths idx;
  Paths cifar;
  bool has_other_split = false;
  std::error_code reported_as_a_folder_of_pictures;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, reported_as_a_folder_of_pictures)) {
    const std::string name = entry.path().filename().string();
    const auto has = [&](const char* part) { return name.contains(part); };
    const bool is_cifar = name == "train.bin" || name == "test.bin" || name == "test_batch.bin" ||
                          (name.starts_with("data_batch_") && name.ends_with(".bin"));
    if (name == "data_batch_1" || (name == "meta" && is_regular_file(folder / "train"))) {
      if (entry.is_regular_file()) refuse("{}: this is CIFAR's Python version; take the binary one", folder.string());
    }
    if (name.starts_with('.') || !entry.is_regular_file() || !(is_cifar || (has("images") && has("idx3")))) continue;
    if ((has("test") || has("t10k")) != (split == Split::test)) {
      has_other_split = true;
    } else {
      (is_cifar ? cifar : idx).push_back(entry.path());
    }
  }
  Paths& files = cifar.empty() ? idx : cifar;
  if (files.empty() && has_other_split) {
    refuse("{}: it has no {} part; choose the other with --split", folder.string(),
           split == Split::test ? "test" : "training");
  }
  std::ranges::sort(files);
  // torchvision keeps each file beside its compressed copy.
  if (idx.size() == 2 && idx[1].string() == idx[0].string() + ".gz") idx.pop_back();
  if (idx.size() > 1) refuse("{}: it has several sets of IDX images; name the file of one", folder.string());
  return files;
}

}  // namespace multirung::io
