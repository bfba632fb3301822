#include "io/labels.hpp"

#include <charconv>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

double parse_number(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  if (const auto [rest, error] = std::from_chars(text.data(), end, number); error != std::errc{} || rest != end) {
    refuse("'{}' is not a number", text);
  }
  return number;
}

/// "85=0.5" gives "85" and 0.5. The conductivity is 1 if there is none.
std::pair<std::string_view, double> split_conductivity(std::string_view text) {
  const std::size_t equals = text.find('=');
  return {text.substr(0, equals), equals == std::string_view::npos ? 1 : parse_number(text.substr(equals + 1))};
}

/// A palette may give one colour to several labels.
std::vector<double> labels_named(std::string_view name, const Array& image, const Block& block) {
  if (!name.starts_with('#') && name != "transparent") {
    if (image.holds_colours) {
      refuse("it is a colour image, so name a colour as '#rrggbb', and not {}; it has {}", name,
             describe(image, take_census(image.field(), 0, block)));
    }
    if (name.contains(':')) refuse("'{}' is not a label; for grey levels use --range LOW,HIGH", name);
    if (name == "true" || name == "True") return {1};
    if (name == "false" || name == "False") return {0};
    return {parse_number(name)};
  }
  const Colour colour = parse_colour(name);
  const Census census = take_census(image.field(), 0, block);
  std::vector<double> labels;
  for (const Label& label : census.labels) {
    if (colour_of(image, label.value) == colour) labels.push_back(label.value);
  }
  if (labels.empty()) refuse("no voxel has the colour {}; the image has {}", name, describe(image, census));
  return labels;
}

std::string to_text(Colour colour) {
  if (colour == 0) return "transparent";
  return (colour & 255) == 255 ? fmt::format("#{:06x}", colour >> 8) : fmt::format("#{:08x}", colour);
}

}  // namespace

Colour parse_colour(std::string_view text) {
  if (text == "transparent") return 0;
  Colour colour = 0;
  const char* end = text.data() + text.size();
  if (!text.starts_with('#') || (text.size() != 7 && text.size() != 9) ||
      std::from_chars(text.data() + 1, end, colour, 16).ptr != end) {
    refuse(R"('{}' is not a colour; write "#rrggbb", "#rrggbbaa" or "transparent")", text);
  }
  if (text.size() == 7) return colour << 8 | 255;
  return (colour & 255) == 0 ? 0 : colour;
}

std::optional<Colour> colour_of(const Array& labels, double label) {
  if (labels.holds_colours) return static_cast<Colour>(label);
  if (label >= 0 && label < static_cast<double>(labels.palette.size()))
    return labels.palette[static_cast<Index>(label)];
  return std::nullopt;
}

std::string name_of(const Array& labels, double label) {
  return labels.holds_colours ? to_text(static_cast<Colour>(label)) : fmt::format("{}", label);
}

std::string describe(const Array& labels, const Census& census) {
  return to_string(census, [&](double label) {
    // An index says little without its colour, unless that is simply its grey level.
    const std::optional<Colour> colour = colour_of(labels, label);
    const bool is_telling = colour && !labels.holds_colours && *colour != static_cast<Colour>(label) * 0x01010100 + 255;
    return name_of(labels, label) + (is_telling ? " = " + to_text(*colour) : "");
  });
}

std::vector<Phase> parse_phases(std::string_view text, const Array& image, const Block& block) {
  std::vector<Phase> phases;
  for (std::size_t start = 0, comma = 0; comma != std::string_view::npos; start = comma + 1) {
    comma = text.find(',', start);
    const auto [name, k] = split_conductivity(text.substr(start, comma - start));
    for (const double label : labels_named(name, image, block)) phases.push_back(Phase::label(label, k));
  }
  return phases;
}

Phase parse_range(std::string_view text) {
  const auto [ends, k] = split_conductivity(text);
  const std::size_t comma = ends.find(',');
  if (comma == std::string_view::npos) refuse("'{}' is not a range; write LOW,HIGH", text);
  return Phase::range(parse_number(ends.substr(0, comma)), parse_number(ends.substr(comma + 1)), k);
}

}  // namespace multirung::io
