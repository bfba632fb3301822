#include "dataset/photo_folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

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
    } else if (is_photo(entry)) {
      files.push_back(entry.string());
    }
  }
}

Paths subfolders(const fs::path& folder) {
  Paths entries = visible_entries(folder);
  std::erase_if(entries, std::not_fn(is_folder));
  return entries;
}

bool has_subfolders(const fs::path& folder) { return std::ranges::any_of(visible_entries(folder), is_folder); }

enum class Role { none, train, test, validation };

/// By any word of its name, as in seg_train, TestSet or Validation.
Role role_of(const fs::path& folder) {
  std::string words = ' ' + folder.filename().string() + ' ';
  for (char& letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    letter = std::isalpha(code) != 0 ? static_cast<char>(std::tolower(code)) : ' ';
  }
  const auto has = [&](std::string_view word) {
    return std::ranges::any_of(std::array{"", "set", "data", "images"},
                               [&](const char* tail) { return words.contains(fmt::format(" {}{} ", word, tail)); });
  };
  if (has("train") || has("training")) return Role::train;
  if (has("test") || has("testing")) return Role::test;
  return has("val") || has("valid") || has("validation") ? Role::validation : Role::none;
}

/// The folders of a data set's parts, if it has any. A class may be called "train" too, but it holds pictures and not
/// folders, and lies beside other classes.
std::map<Role, Paths> parts_in(const fs::path& folder) {
  std::map<Role, Paths> parts;
  fs::path nested;
  for (const fs::path& entry : subfolders(folder)) {
    parts[role_of(entry)].push_back(entry);
    if (role_of(entry) != Role::none && has_subfolders(entry)) nested = entry;
  }
  const bool is_train_and_test =
      parts.contains(Role::train) && parts.contains(Role::test) && !parts.contains(Role::none);
  if (nested.empty() && !is_train_and_test) return {};
  for (const fs::path& other : parts[Role::none]) {
    Strings photos;
    collect_photos(other, photos);
    if (photos.empty()) continue;
    refuse("{} seems to be a part of the data, and {} does not; name the folder to use, or move one of them away",
           nested.string(), other.string());
  }
  return parts;
}

fs::path folder_of_split(const fs::path& folder, const DatasetOptions& options) {
  std::map<Role, Paths> parts = parts_in(folder);
  if (parts.empty()) return folder;
  const bool is_test = options.split == Split::test;
  Paths chosen = parts[is_test ? Role::test : Role::train];
  const bool is_of_use = options.wants_labels ? std::ranges::any_of(chosen, has_subfolders) : !chosen.empty();
  if (is_test && !is_of_use && parts.contains(Role::validation)) chosen = parts[Role::validation];
  if (chosen.size() != 1) {
    refuse("{}: it has {} {} part; name the folder to use", folder.string(), chosen.empty() ? "no" : "more than one",
           is_test ? "test" : "training");
  }
  return chosen[0];
}

void list_classes(const fs::path& folder, const Strings& known_classes, Dataset& data) {
  if (const Paths all = subfolders(folder);
      all.size() == 1 && has_subfolders(all[0]) && !std::ranges::contains(known_classes, all[0].filename().string())) {
    refuse("{}: it holds only one folder; if the classes are in that, name {}", folder.string(), all[0].string());
  }
  for (const fs::path& entry : visible_entries(folder)) {
    if (is_folder(entry)) {
      collect_photos(entry, data.names);
      if (data.names.size() == data.labels.size() && known_classes.empty()) {
        refuse("{}: this class has no PNG, JPEG or TIFF images; fill it, or move it away", entry.string());
      }
      data.labels.resize(data.names.size(), entry.filename().string());
    } else if (is_photo(entry)) {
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
    data.sources = {folder_of_split(paths[0], options)};
    list_classes(data.sources[0], options.known_classes, data);
  } else {
    for (fs::path& path : data.sources) {
      if (is_folder(path)) {
        path = folder_of_split(path, options);
        collect_photos(path, data.names);
      } else if (std::error_code reported_on_reading; is_photo(path) || !exists(path, reported_on_reading)) {
        data.names.push_back(path.string());
      } else {
        refuse("{}: it is no picture; give one table or array at a time", path.string());
      }
    }
  }
  data.is_part = data.sources != paths;
  if (data.names.empty()) refuse("{}: it holds no images, nor IDX or CIFAR files", data.sources[0].string());
  data.values = load_photos(data.names, options);
  check_sample_shape(data.shape());
  return data;
}

}  // namespace multirung::io
