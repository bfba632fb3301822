#include "io/pixels.hpp"

#include <algorithm>
#include <limits>

#include "backend/ranks/ranks.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

template <class Sample>
Array merge_channels(const Array& samples, const Ranks& ranks) {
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
  if (!ranks.any(greys < count)) return grey;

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

Array one_channel(const Array& samples, const Ranks& ranks) {
  if (samples.extents[channel_axis] == 1) return samples.slice(channel_axis, 0);
  if (samples.type == Type::uint8) return merge_channels<std::uint8_t>(samples, ranks);
  if (samples.type == Type::uint16) return merge_channels<std::uint16_t>(samples, ranks);
  refuse("it has {} channels that are not 8-bit or 16-bit colour; save it with one channel",
         samples.extents[channel_axis]);
}

}  // namespace

PageStack::PageStack(const Extents& extents, Index size, Window window)
    : strides_(strides_of(extents, size, Order::c)),
      window_(std::move(window)),
      samples_(element_count(window_.extents) * size),
      kept_of_page_(std::ssize(samples_.span()) / window_.extents[page_axis]),
      page_(kept_of_page_ < strides_[page_axis] ? strides_[page_axis] : 0) {}

void PageStack::fill(Index page, const std::function<void(std::byte*)>& write) const {
  page -= window_.start[page_axis];
  if (page < 0 || page >= window_.extents[page_axis]) return;
  std::byte* kept = samples_.data() + page * kept_of_page_;
  if (page_.span().empty()) return write(kept);
  write(page_.data());
  Window one = window_;
  one.start[page_axis] = 0;
  one.extents[page_axis] = 1;
  std::memcpy(kept, copy_window(page_.bytes(), strides_, strides_[channel_axis], one).data(), kept_of_page_);
}

std::vector<Colour> grey_palette(int bits) {
  std::vector<Colour> palette(bits <= 8 ? 1U << bits : 0);
  for (std::size_t level = 0; level < palette.size(); ++level) {
    const auto grey = static_cast<unsigned>(level * 255 / (palette.size() - 1));
    palette[level] = make_colour(grey, grey, grey);
  }
  return palette;
}

Array pixel_labels(const Array& samples, bool is_stack, const Communicator& ranks) {
  const Array labels = one_channel(samples, Ranks(ranks));
  return is_stack ? labels : labels.slice(page_axis, 0);
}

Window window_of_samples(const Extents& extents, const Crop& crop) {
  return crop.of(extents, extents[page_axis] == 1 ? 1 : 0, 1);
}

}  // namespace multirung::io
