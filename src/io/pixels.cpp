#include "io/pixels.hpp"

#include <algorithm>
#include <limits>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

template <class Sample>
Array merge_channels(const Array& samples) {
  constexpr Sample opaque = std::numeric_limits<Sample>::max();
  const Index channels = samples.extents[channel_axis];
  const auto rgba = [&](Index pixel) {
    std::array<Sample, 4> stored{};
    std::memcpy(stored.data(), samples.bytes.data() + pixel * channels * sizeof(Sample), channels * sizeof(Sample));
    if (channels == 2) return std::array{stored[0], stored[0], stored[0], stored[1]};
    if (channels == 3) stored[3] = opaque;
    return stored;
  };
  const auto is_opaque_grey = [](const std::array<Sample, 4>& c) {
    return c[0] == c[1] && c[1] == c[2] && c[3] == opaque;
  };

  Array grey = samples.slice(channel_axis, 0);
  const Index count = element_count(grey.extents);
  Index greys = 0;
  while (greys < count && is_opaque_grey(rgba(greys))) ++greys;
  if (greys == count) return grey;

  constexpr int excess_bits = 8 * (sizeof(Sample) - 1);
  const Buffer<Colour> colours(count);
  for (Index pixel = 0; pixel < count; ++pixel) {
    const auto [r, g, b, a] = rgba(pixel);
    colours.data()[pixel] = make_colour(r >> excess_bits, g >> excess_bits, b >> excess_bits, a >> excess_bits);
  }
  Array coloured(colours, grey.extents);
  coloured.holds_colours = true;
  return coloured;
}

Array one_channel(const Array& samples) {
  if (samples.extents[channel_axis] == 1) return samples.slice(channel_axis, 0);
  if (samples.type == Type::uint8) return merge_channels<std::uint8_t>(samples);
  if (samples.type == Type::uint16) return merge_channels<std::uint16_t>(samples);
  refuse("it has {} channels that are not 8-bit or 16-bit colour; save it with one channel",
         samples.extents[channel_axis]);
}

}  // namespace

std::vector<Colour> grey_palette(int bits) {
  std::vector<Colour> palette(bits <= 8 ? 1U << bits : 0);
  for (std::size_t level = 0; level < palette.size(); ++level) {
    const auto grey = static_cast<unsigned>(level * 255 / (palette.size() - 1));
    palette[level] = make_colour(grey, grey, grey);
  }
  return palette;
}

Array pixel_labels(const Array& samples) {
  const Array labels = one_channel(samples);
  return labels.extents[page_axis] == 1 ? labels.slice(page_axis, 0) : labels;
}

}  // namespace multirung::io
