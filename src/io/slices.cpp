#include "io/slices.hpp"

#include <algorithm>
#include <charconv>
#include <multirung/field.hpp>
#include <set>
#include <string>

#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

struct Slice {
  fs::path path;
  std::string stem;
  Index number = 0;

  [[nodiscard]] std::string name() const { return path.filename().string(); }
};

constexpr std::string_view digits = "0123456789";

/// An image in a format that is not read, and named like the slices, would leave the stack short.
void refuse_unread_slices(const std::vector<Slice>& slices, const std::vector<Slice>& other_images) {
  const auto pattern = [](std::string stem) {
    std::erase_if(stem, [](char letter) { return digits.contains(letter); });
    return stem;
  };
  std::set<std::string> stems;
  for (const Slice& slice : slices) stems.insert(slice.stem);
  for (const Slice& other : other_images) {
    if (stems.contains(other.stem) || pattern(other.stem) != pattern(slices.front().stem)) continue;
    refuse("{} looks like a slice, but is not a PNG or TIFF; convert it, or move it away", other.name());
  }
}

std::vector<Slice> images_in(const fs::path& folder) {
  const std::set<std::string> read{".png", ".tif", ".tiff"};
  const std::set<std::string> unread{".bmp", ".dcm", ".gif", ".jpeg", ".jpg", ".pgm"};
  std::vector<Slice> slices;
  std::vector<Slice> other_images;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string extension = extension_of(entry.path());
    const std::string stem = entry.path().stem().string();
    if (stem.starts_with('.')) continue;
    if (read.contains(extension)) slices.push_back({entry.path(), stem});
    if (unread.contains(extension)) other_images.push_back({entry.path(), stem});
  }
  if (error) refuse("{}", error.message());
  if (slices.empty()) refuse("the folder holds no .png or .tif slices");
  std::ranges::sort(slices, [](const Slice& a, const Slice& b) { return a.path < b.path; });
  refuse_unread_slices(slices, other_images);
  return slices;
}

/// The slice number is the run of digits in which the names first differ.
void read_numbers(std::vector<Slice>& slices) {
  const Slice first = slices.front();
  const std::string& last = slices.back().stem;
  const auto differs = std::ranges::mismatch(first.stem, last).in1;
  std::string prefix(first.stem.begin(), differs);
  prefix.erase(prefix.find_last_not_of(digits) + 1);
  const std::string suffix =
      first.stem.substr(std::min(first.stem.find_first_not_of(digits, prefix.size()), first.stem.size()));

  for (Slice& slice : slices) {
    const char* end = slice.stem.data() + slice.stem.size();
    const auto [rest, error] =
        std::from_chars(slice.stem.data() + std::min(prefix.size(), slice.stem.size()), end, slice.number);
    if (error != std::errc{} || !slice.stem.starts_with(prefix) || std::string_view(rest, end) != suffix) {
      refuse("the names {} and {} differ by more than a slice number; keep only the slices in the folder", first.name(),
             (slice.path == first.path ? slices.back() : slice).name());
    }
  }
}

void check_even_steps(const std::vector<Slice>& slices) {
  const auto step_before = [&](std::size_t i) { return slices[i].number - slices[i - 1].number; };
  Index step = step_before(1);
  for (std::size_t i = 1; i < slices.size(); ++i) {
    if (step_before(i) == 0) refuse("{} and {} have the same number", slices[i - 1].name(), slices[i].name());
    step = std::min(step, step_before(i));
  }
  for (std::size_t i = 1; i < slices.size(); ++i) {
    if (step_before(i) != step) refuse("a slice is missing between {} and {}", slices[i - 1].name(), slices[i].name());
  }
}

}  // namespace

std::vector<fs::path> list_slices(const fs::path& folder) {
  std::vector<Slice> slices = images_in(folder);
  if (slices.size() > 1) {
    read_numbers(slices);
    std::ranges::sort(slices, [](const Slice& a, const Slice& b) { return a.number < b.number; });
    check_even_steps(slices);
  }
  std::vector<fs::path> paths(slices.size());
  std::ranges::transform(slices, paths.begin(), [](const Slice& slice) { return slice.path; });
  return paths;
}

}  // namespace multirung::io
