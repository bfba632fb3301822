#include "mgnet/architecture.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/refuse.hpp"

namespace multirung::mgnet {
namespace {

using Counts = std::vector<Index>;

Architecture plain(Family family, Counts depths, Counts channels) {
  const bool is_mgnet = family == Family::mgnet;
  return {family, std::move(depths), std::move(channels), is_mgnet, is_mgnet, !is_mgnet};
}

Architecture for_imagenet(Architecture architecture) {
  architecture.shares_b = false;
  architecture.has_coarse_stem = true;
  return architecture;
}

using Preset = std::pair<std::string_view, Architecture>;

const std::vector<Preset>& presets() {
  const Counts of_18{2, 2, 2, 2};
  const Counts of_34{3, 4, 6, 3};
  const Counts doubling{64, 128, 256, 512};
  static const std::vector<Preset> all{
      {"mgnet-256", plain(Family::mgnet, of_18, Counts(4, 256))},
      {"mgnet-512", plain(Family::mgnet, of_18, Counts(4, 512))},
      {"mgnet-1024", plain(Family::mgnet, of_18, Counts(4, 1024))},
      {"mgnet-imagenet", for_imagenet(plain(Family::mgnet, of_18, doubling))},
      {"mgnet-imagenet-large", for_imagenet(plain(Family::mgnet, of_34, {128, 256, 512, 1024}))},
      {"resnet18", plain(Family::resnet, of_18, doubling)},
      {"resnet34", plain(Family::resnet, of_34, doubling)},
      {"resnet18-imagenet", for_imagenet(plain(Family::resnet, of_18, doubling))},
      {"preact-resnet18", plain(Family::preact_resnet, of_18, doubling)},
      {"preact-resnet34", plain(Family::preact_resnet, of_34, doubling)}};
  return all;
}

constexpr Index coarse_stem_stride = 4;

/// Levels go down to 8 cells along a side, and there are three at least.
Architecture fitted(Family family, const io::Extents& shape) {
  const bool is_image = shape.size() == 3;
  Index side = *std::max_element(shape.begin() + 1, shape.end());
  const bool is_large = side > (is_image ? 96 : 2048);
  if (is_large) side /= coarse_stem_stride;
  Counts channels{16};
  for (; channels.size() < 3 || (side > 8 && channels.size() < 7); side = (side + 1) / 2) {
    channels.push_back(std::min<Index>(2 * channels.back(), is_image ? 128 : 64));
  }
  Architecture architecture = plain(family, Counts(channels.size(), 2), channels);
  architecture.has_coarse_stem = is_large;
  return architecture;
}

void check_counts(std::string_view name, const Counts& counts, Index most) {
  for (const Index count : counts) {
    if (count < 1 || count > most) io::refuse("{} holds {}; use 1 to {}", name, count, most);
  }
}

}  // namespace

std::vector<std::string_view> preset_names() {
  std::vector<std::string_view> names;
  for (const Preset& preset : presets()) names.push_back(preset.first);
  return names;
}

Family family_named(std::string_view name) {
  const auto* found = std::ranges::find(family_names, name);
  if (found == family_names.end()) {
    io::refuse("there is no network '{}'; choose among {}, {}", name, fmt::join(family_names, ", "),
               fmt::join(preset_names(), ", "));
  }
  return static_cast<Family>(found - family_names.begin());
}

Architecture named_architecture(std::string_view name, const io::Extents& shape) {
  for (const auto& [preset, architecture] : presets()) {
    if (preset == name) return architecture;
  }
  return fitted(family_named(name), shape);
}

void check(const Architecture& architecture) {
  constexpr Index most_levels = 12;
  if (architecture.levels() < 1 || architecture.levels() > most_levels) {
    io::refuse("depths has {} levels; use 1 to {}", architecture.levels(), most_levels);
  }
  if (architecture.channels.size() != architecture.depths.size()) {
    io::refuse("depths has {} levels and channels has {}; give channels for each level, or one count for all",
               architecture.levels(), architecture.channels.size());
  }
  check_counts("depths", architecture.depths, 64);
  check_counts("channels", architecture.channels, 4096);
  if (architecture.family == Family::mgnet && (!architecture.shares_a || architecture.has_strided_b)) {
    io::refuse("MgNet has one A a level and no strided B; share A or AB, or take a ResNet");
  }
}

double activations(const Architecture& architecture, const io::Extents& shape) {
  constexpr double fields_a_step = 5;
  const auto axes = static_cast<double>(shape.size() - 1);
  double cells = static_cast<double>(io::element_count(shape)) / static_cast<double>(shape[0]);
  if (architecture.has_coarse_stem) cells /= std::pow(coarse_stem_stride, axes);
  double total = 0;
  for (Index level = 0; level < architecture.levels(); ++level, cells /= std::pow(2, axes)) {
    total +=
        fields_a_step * cells * static_cast<double>((architecture.depths[level] + 1) * architecture.channels[level]);
  }
  return total;
}

std::string to_string(const Architecture& architecture) {
  constexpr std::array shared{"nothing", "A", "B", "A and B"};
  return fmt::format("{} [{}], [{}], {} shared", family_names.at(static_cast<int>(architecture.family)),
                     fmt::join(architecture.depths, ","), fmt::join(architecture.channels, ","),
                     shared.at((architecture.shares_a ? 1 : 0) + (architecture.shares_b ? 2 : 0)));
}

}  // namespace multirung::mgnet
