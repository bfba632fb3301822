// The labels of a segmented image: their colours, and the names by which people pick them.
#pragma once

#include <multirung/transport.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/array.hpp"

namespace multirung::io {

/// From "#rrggbb", "#rrggbbaa" or "transparent".
Colour parse_colour(std::string_view text);

/// How a label looks, if it belongs to an image that says so.
std::optional<Colour> colour_of(const Array& labels, double label);

/// A number, or a colour as `parse_colour` takes it.
std::string name_of(const Array& labels, double label);

/// The library's account of a census, with the image's colours.
std::string describe(const Array& labels, const Census& census);

/// From "LABEL" or "LABEL=K", or several with commas between. A label is a number, or a colour of the image.
std::vector<Phase> parse_phases(std::string_view text, const Array& image, const Block& block = {});

/// From "LOW,HIGH" or "LOW,HIGH=K".
Phase parse_range(std::string_view text);

}  // namespace multirung::io
