// The one rule that turns an image's samples into labels, whatever its format.
#pragma once

#include <vector>

#include "io/array.hpp"

namespace multirung::io {

/// The axes of an image's samples, which are contiguous. The channels are grey or red, green and blue; then any alpha.
enum SampleAxis { page_axis, row_axis, column_axis, channel_axis };

/// The samples in a window of a stack, filled in a page at a time.
class PageStack {
 public:
  /// A sample is `size` bytes long.
  PageStack(const Extents& extents, Index size, Window window);

  /// If the window has any of the page, `write(samples)` is given room for all of it.
  void fill(Index page, const std::function<void(std::byte*)>& write) const;

  [[nodiscard]] Bytes bytes() const { return samples_.bytes(); }

 private:
  Extents strides_;
  Window window_;
  Buffer<std::byte> samples_;
  Index kept_of_page_;
  /// Empty if pages are kept whole.
  Buffer<std::byte> page_;
};

/// The palette of a grey image, from black to white. It is empty beyond 8 bits.
std::vector<Colour> grey_palette(int bits);

/// One label a pixel, on two axes for a single page and on three for a stack. A lone channel gives its stored values,
/// and so does an image that is grey and opaque throughout. Any other gives `Colour`s.
Array pixel_labels(const Array& samples, bool is_stack, const Communicator& ranks = {});

/// The samples that belong to a crop of the labels.
Window window_of_samples(const Extents& extents, const Crop& crop);

}  // namespace multirung::io
