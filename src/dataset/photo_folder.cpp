#include "dataset/photo_folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "backend/team.hpp"
#include "dataset/arrays.hpp"
#include "dataset/photo.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

/// In order, and without what file managers and archivers leave behind.
Paths visible_entries(const fs::path& folder) {
  Paths entries;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir") entries.push_back(entry.path());
  }
  if (error) refuse("{}: {}", folder.string(), error.message());
  std::ranges::sort(entries);
  return entries;
}

bool is_folder(const fs::path& path) {
  std::error_code reported_on_reading;
  return is_directory(path, reported_on_reading);
}

void collect_photos(const fs::path& folder, Strings& files, int depth = 0) {
  constexpr int deepest = 16;
  if (depth > deepest) refuse("{}: it lies too deep; does a link lead back to a folder above it?", folder.string());
  for (const fs::path& entry : visible_entries(folder)) {
    if (is_folder(entry)) {
      collect_photos(entry, files, depth + 1);
    } else if (has_photo_extension(entry)) {
      files.push_back(entry.string());
    }
  }
}

/// A class may be called "train" too, but it holds pictures and not folders.
fs::path folder_of_split(const fs::path& folder, Split split) {
  const auto part_called = [&](std::initializer_list<const char*> names) -> fs::path {
    for (const char* name : names) {
      if (!is_folder(folder / name)) continue;
      const Paths entries = visible_entries(folder / name);
      if (std::ranges::any_of(entries, is_folder)) return folder / name;
    }
    return {};
  };
  fs::path train = part_called({"train", "training", "Train", "Training"});
  if (train.empty()) return folder;
  if (split == Split::train) return train;
  fs::path test = part_called({"test", "testing", "Test", "Testing", "val", "valid", "validation"});
  if (test.empty()) refuse("{}: it has no test/ with a folder for each class; name the folder to use", folder.string());
  return test;
}

void list_classes(const fs::path& folder, bool may_lack_some, Dataset& data) {
  for (const fs::path& entry : visible_entries(folder)) {
    if (is_folder(entry)) {
      collect_photos(entry, data.names);
      if (data.names.size() == data.labels.size() && !may_lack_some) {
        refuse("{}: this class has no PNG, JPEG or TIFF images; fill it, or move it away", entry.string());
      }
      data.labels.resize(data.names.size(), entry.filename().string());
    } else if (has_photo_extension(entry)) {
      refuse("{}: it has no class; put each image in a folder that is named after its class", entry.string());
    }
  }
}

/// Calls `use(index, photo)` for each file. Those that cannot be read are refused together, to be mended at once.
template <class Use>
void for_each_photo(const Strings& files, Index longest_side, int threads, const Use& use) {
  constexpr std::size_t most_named = 10;
  Strings faults(files.size());
  Team(threads).deal(std::ssize(files), [&](Index i, int) {
    try {
      within(files[i], [&] { use(i, Photo(map_file(files[i]), longest_side)); });
    } catch (const std::invalid_argument& error) {
      faults[i] = error.what();
    }
  });
  std::erase(faults, "");
  if (faults.size() == 1) refuse("{}", faults.front());
  if (faults.empty()) return;
  refuse("{} images cannot be read; mend them, or move them away\n  {}{}", faults.size(),
         fmt::join(std::span(faults).first(std::min(faults.size(), most_named)), "\n  "),
         faults.size() > most_named ? "\n  ..." : "");
}

/// The median rows and columns of pictures from all over the list.
Extents typical_size(const Strings& files, const DatasetOptions& options) {
  constexpr std::size_t most_sampled = 101;
  Strings sampled(std::min(files.size(), most_sampled));
  for (std::size_t i = 0; i < sampled.size(); ++i) sampled[i] = files[i * files.size() / sampled.size()];
  std::array<Extents, 2> sides{Extents(sampled.size()), Extents(sampled.size())};
  for_each_photo(sampled, options.longest_side, options.threads, [&](Index i, const Photo& photo) {
    sides[0][i] = photo.rows();
    sides[1][i] = photo.columns();
  });
  Extents size;
  for (Extents& lengths : sides) {
    std::ranges::sort(lengths);
    size.push_back(lengths[lengths.size() / 2]);
  }
  const Index longer = std::max({size[0], size[1], options.longest_side});
  for (Index& side : size) side = std::max<Index>(1, (side * options.longest_side + longer / 2) / longer);
  return size;
}

/// Grey fills each channel of colour, and colour becomes its luma (BT.601).
template <class T>
Array stack_photos(std::vector<Array>& photos, Index channels) {
  Extents extents{std::ssize(photos), photos[0].extents[0], photos[0].extents[1], channels};
  const Buffer<T> values(element_count(extents));
  T* to = values.data();
  for (Array& photo : photos) {
    const std::vector<double> own = to_vector(photo);
    const Index own_channels = photo.extents[2];
    for (const double* pixel = own.data(); pixel != own.data() + own.size(); pixel += own_channels) {
      if (own_channels > channels) {
        const double luma = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
        *to++ = static_cast<T>(std::is_integral_v<T> ? std::round(luma) : luma);
      } else {
        for (Index c = 0; c < channels; ++c) *to++ = static_cast<T>(pixel[own_channels == 1 ? 0 : c]);
      }
    }
    photo = {};
  }
  return {values, extents};
}

Array load_photos(const Strings& files, const DatasetOptions& options) {
  const Extents& shape = options.shape;
  if (!shape.empty() && (shape.size() != 3 || (shape[0] != 1 && shape[0] != 3))) {
    refuse("pictures cannot take the shape {}; they have rows, columns and 1 or 3 channels", to_string(shape));
  }
  const Extents size = shape.empty() ? typical_size(files, options) : Extents{shape[1], shape[2]};
  // Each is held alone, and then in the stack.
  const Extents least{2, std::ssize(files), size[0], size[1], shape.empty() ? 1 : shape[0]};
  within(fmt::format("holding {} pictures of {} by {} (see --shape)", files.size(), size[0], size[1]),
         [&] { check_memory(static_cast<double>(element_count(least))); });

  std::vector<Array> photos(files.size());
  for_each_photo(files, std::max(size[0], size[1]), options.threads,
                 [&](Index i, const Photo& photo) { photos[i] = photo.resampled(size[0], size[1]); });
  Index channels = 1;
  bool is_deep = false;
  for (const Array& photo : photos) {
    channels = std::max(channels, photo.extents[2]);
    is_deep = is_deep || photo.type != Type::uint8;
  }
  return (is_deep ? stack_photos<float> : stack_photos<std::uint8_t>)(photos, shape.empty() ? channels : shape[0]);
}

}  // namespace

Dataset read_photos(const Paths& paths, const DatasetOptions& options) {
  Dataset data;
  data.sources = paths;
  if (options.wants_labels) {
    if (!options.labels.empty()) refuse("--labels does not apply to pictures, whose folders label them");
    if (!is_folder(paths[0])) refuse("{}: give a folder that holds a folder for each class", paths[0].string());
    data.sources = {folder_of_split(paths[0], options.split)};
    list_classes(data.sources[0], !options.known_classes.empty(), data);
  } else {
    for (const fs::path& path : paths) {
      if (is_folder(path)) {
        collect_photos(folder_of_split(path, options.split), data.names);
      } else {
        data.names.push_back(path.string());
      }
    }
  }
  if (data.names.empty()) refuse("{}: it holds no images, nor IDX or CIFAR files", paths[0].string());
  data.values = load_photos(data.names, options);
  check_sample_shape(data.shape());
  return data;
}

}  // namespace multirung::io
