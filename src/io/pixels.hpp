// The one rule that turns an image's samples into labels, whatever its format.
#pragma once

#include <vector>

#include "io/array.hpp"

namespace multirung::io {

/// The axes of an image's samples, which are contiguous. The channels are grey or red, green and blue; then any alpha.
enum SampleAxis { page_axis, row_axis, column_axis, channel_axis };

/// The palette of a grey image, from black to white. It is empty beyond 8 bits.
std::vector<Colour> grey_palette(int bits);

/// One label a pixel, on two axes for a single page and on three for a stack. A lone channel gives its stored values,
/// and so does an image that is grey and opaque throughout. Any other gives `Colour`s.
Array pixel_labels(const Array& samples);

}  // namespace multirung::io
