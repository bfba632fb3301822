// Which network: MgNet, or one of the ResNets that it is related to.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/array.hpp"

namespace multirung::mgnet {

enum class Family { mgnet, resnet, preact_resnet };

constexpr std::array<std::string_view, 3> family_names{"mgnet", "resnet", "preact-resnet"};

/// Refuses an unknown name.
Family family_named(std::string_view name);

struct Architecture {
  [[nodiscard]] Index levels() const { return std::ssize(depths); }
  bool operator==(const Architecture&) const = default;

  Family family = Family::mgnet;
  /// The steps on each level, finest first.
  std::vector<Index> depths{};
  std::vector<Index> channels{};
  /// Whether one kernel serves every step of a level. MgNet always shares A.
  bool shares_a = false;
  bool shares_b = false;
  /// A ResNet's level begins with a B of its own, of stride 2. Without it, the shortcut alone leads down.
  bool has_strided_b = false;
  /// ImageNet's: a 7 x 7 kernel of stride 2, and max-pooling. Otherwise 3 x 3.
  bool has_coarse_stem = false;
};

/// The networks of the slides.
std::vector<std::string_view> preset_names();

/// A preset, or a family with the levels and channels that suit samples of this shape.
Architecture named_architecture(std::string_view name, const io::Extents& shape);

/// Refuses an architecture that is inconsistent, or past the limits.
void check(const Architecture& architecture);

/// Roughly how many numbers a training step keeps for each sample.
double activations(const Architecture& architecture, const io::Extents& shape);

/// "mgnet [2,2,2], [16,32,64], A and B shared"
std::string to_string(const Architecture& architecture);

}  // namespace multirung::mgnet
