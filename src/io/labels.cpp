#include "io/labels.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr std::size_t most_labels = 65536;

struct NanLast {
  bool operator()(double a, double b) const { return a < b || (std::isnan(b) && !std::isnan(a)); }
};

using Counts = std::map<double, Index, NanLast>;

/// For types of up to 16 bits, with a bin for each value.
Counts count_in_bins(const Field& field) {
  constexpr Index lowest = std::numeric_limits<std::int16_t>::min();
  std::vector<Index> bins(most_labels - lowest);
  for_each_cell(field, field.shape(), [&](Index, auto label) { ++bins[static_cast<Index>(label) - lowest]; });
  Counts counts;
  for (Index bin = 0; bin < std::ssize(bins); ++bin) {
    if (bins[bin] > 0) counts[static_cast<double>(bin + lowest)] = bins[bin];
  }
  return counts;
}

/// For wider types, with one search for each run of a label.
Counts count_in_runs(const Field& field) {
  Counts counts;
  auto run = counts.end();
  for_each_cell(field, field.shape(), [&](Index, auto stored) {
    if (counts.size() > most_labels) return;
    const auto label = static_cast<double>(stored);
    if (run == counts.end() || run->first != label) run = counts.try_emplace(label).first;
    ++run->second;
  });
  return counts.size() > most_labels ? Counts() : counts;
}

std::string describe_continuum(const Array& labels) {
  if (labels.holds_colours) return fmt::format("over {} colours", most_labels);
  const Field field = labels.field();
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -lowest;
  for_each_cell(field, field.shape(), [&](Index, auto level) {
    lowest = std::min(lowest, static_cast<double>(level));
    highest = std::max(highest, static_cast<double>(level));
  });
  return fmt::format("over {} levels from {} to {}", most_labels, lowest, highest);
}

std::string to_text(Colour colour) {
  if (colour == 0) return "transparent";
  return (colour & 255) == 255 ? fmt::format("#{:06x}", colour >> 8) : fmt::format("#{:08x}", colour);
}

}  // namespace

std::vector<LabelShare> count_labels(const Array& labels) {
  const Field field = labels.field();
  if (field.is_constant()) refuse("it holds one number, not an image");
  std::vector<LabelShare> shares;
  for (const auto& [label, count] : size_of(field.type()) <= 2 ? count_in_bins(field) : count_in_runs(field)) {
    shares.push_back({label, static_cast<double>(count) / static_cast<double>(field.shape().count())});
  }
  return shares;
}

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

std::string describe(const Array& labels, std::vector<LabelShare> shares) {
  if (shares.empty()) return describe_continuum(labels);
  constexpr std::ptrdiff_t most_listed = 12;
  std::string text;
  if (std::ssize(shares) > most_listed) {
    text = fmt::format("{} levels from {} to {}, most often ", shares.size(), name_of(labels, shares.front().label),
                       name_of(labels, shares.back().label));
    std::stable_sort(shares.begin(), shares.end(),
                     [](const LabelShare& a, const LabelShare& b) { return a.fraction > b.fraction; });
    shares.resize(most_listed / 3);
  }
  for (const LabelShare& share : shares) {
    if (&share != &shares.front()) text += ", ";
    text += name_of(labels, share.label);
    // An index says little without its colour, unless that is simply its grey level.
    const std::optional<Colour> colour = colour_of(labels, share.label);
    if (colour && !labels.holds_colours && *colour != static_cast<Colour>(share.label) * 0x01010100 + 255) {
      text += " = " + to_text(*colour);
    }
    text += fmt::format(" ({:.3g}%)", 100 * share.fraction);
  }
  return text;
}

}  // namespace multirung::io
