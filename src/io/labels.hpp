// The labels of a segmented image: their names, and how much of the image each fills.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/array.hpp"

namespace multirung::io {

struct LabelShare {
  double label = 0;
  /// Of all cells.
  double fraction = 0;
};

/// The labels that occur, in rising order. Empty if there are more than 65536, as in a scan of real numbers.
std::vector<LabelShare> count_labels(const Array& labels);

/// From "#rrggbb", "#rrggbbaa" or "transparent".
Colour parse_colour(std::string_view text);

/// How a label looks, if it belongs to an image that says so.
std::optional<Colour> colour_of(const Array& labels, double label);

/// A number, or a colour as `parse_colour` takes it.
std::string name_of(const Array& labels, double label);

/// "0 (42.6%), 85 (39.1%), 170 (18.3%)". Of a long list it gives the span and the commonest.
std::string describe(const Array& labels, std::vector<LabelShare> shares);

}  // namespace multirung::io
