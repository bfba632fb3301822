#include "io/table_layout.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr Index fewest_in_a_pattern = 5;
constexpr Index rows_sampled = 1000;

bool is_among(std::string cell, std::initializer_list<std::string_view> words) {
  std::ranges::transform(cell, cell.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::contains(words, cell);
}

bool is_word(const std::string& cell) { return !is_number(cell) && !parse_truth(cell); }

bool is_fraction(const std::string& cell) { return std::fmod(parse_decimal(cell).value_or(0), 1) != 0; }

/// Labels are words or whole numbers, which repeat and are not all the same.
bool looks_like_labels(const Strings& column) {
  const std::set<std::string> distinct(column.begin(), column.end());
  return distinct.size() >= 2 && distinct.size() <= std::max<std::size_t>(2, column.size() / 2) &&
         std::ranges::none_of(distinct, is_fraction);
}

/// A site may have only one class. A column of zeros is passed over, since a site with another class would refuse it.
bool may_hold_classes(const Strings& column) {
  constexpr std::size_t plausible_classes = 20;
  const std::set<std::string> distinct(column.begin(), column.end());
  if (distinct.size() == 1) return column[0] != "0" && !is_fraction(column[0]);
  return distinct.size() <= plausible_classes && looks_like_labels(column);
}

/// These often head a feature.
bool heads_kinds(const std::string& cell) { return is_among(cell, {"class", "category"}); }

bool names_rows(const Strings& column) { return are_distinct(column) && std::ranges::none_of(column, is_fraction); }

}  // namespace

std::optional<double> parse_truth(const std::string& cell) {
  if (!cell.ends_with('e') && !cell.ends_with('E')) return std::nullopt;  // Most cells are numbers.
  if (is_among(cell, {"true"})) return 1;
  return is_among(cell, {"false"}) ? std::optional(0.0) : std::nullopt;
}

bool heads_labels(const std::string& cell) {
  return is_among(cell, {"label", "labels", "class", "target", "category"});
}

bool heads_row_names(const std::string& cell) { return is_among(cell, {"", "id", "index", "unnamed: 0"}); }

bool is_position(const std::string& column) { return column == "first" || column == "last"; }

bool is_number(const std::string& cell) { return parse_decimal(cell).has_value(); }

bool are_distinct(const Strings& cells) { return std::set(cells.begin(), cells.end()).size() == cells.size(); }

std::string class_name(const std::string& cell) {
  const std::optional<double> number = parse_decimal(cell);
  const bool is_whole = number && *number == std::floor(*number) && cell.find_first_of(".,") != std::string::npos;
  return is_whole ? fmt::format("{:.0f}", *number + 0.0) : cell;
}

TableLayout::TableLayout(std::string_view text, TableOptions options) : top_(text), options_(std::move(options)) {
  const auto is_title = [&] { return top_.cells().size() == 1 && !parse_decimal(top_.cells()[0]); };
  while (top_.next() && is_title()) continue;
  if (top_.cells().empty()) refuse("it is no table of numbers, nor in another format that is read here");
  first_ = heads_row_names(head()[0]) ? 1 : 0;
  const auto is_heading = [&](const std::string& name) { return std::ranges::contains(head(), name); };
  is_by_name_ = !options_.known_values.empty() && std::ranges::all_of(options_.known_values, is_heading);
  Index needed = width();
  while (is_by_name_ && !is_known_value(head()[needed - 1])) --needed;
  CsvReader reader = top_;
  for (rows_ = 1; reader.next(); ++rows_) {
    if (const Index cells = std::ssize(reader.cells()); cells < needed || cells > width()) {
      reader.fail(
          fmt::format("it has {} cells, and the first row has {}; every sample needs all of them", cells, width()));
    }
  }
  label_ = find_label();
  is_headed_ = is_by_name_ || has_header();
  if (first_ > 0 && !is_headed_) top_.fail("column 1 is empty; fill it in, or head it 'id' if it names the rows");
  for (Index column = 0; column < width(); ++column) {
    if (column == label_) continue;
    if (is_by_name_ ? is_known_value(head()[column]) : !holds_ids(column)) value_columns_.push_back(column);
  }
  if (samples() == 0 || value_columns_.empty()) refuse("it has no samples");
}

Strings TableLayout::value_names() const {
  Strings names;
  for (const Index column : value_columns_) names.push_back(head()[column]);
  return is_headed_ && !std::ranges::all_of(names, is_number) ? names : Strings();
}

std::string TableLayout::label_column() const {
  if (label_ == no_column) return "";
  const std::string& name = head()[label_];
  if (is_headed_ && !is_number(name) && !is_position(name)) return name;
  return label_ == first_ ? "first" : label_ == width() - 1 ? "last" : name;
}

CsvReader TableLayout::first_sample() const {
  CsvReader reader = top_;
  if (is_headed_) reader.next();
  return reader;
}

const std::string& TableLayout::label_in(const CsvReader& reader) const {
  if (label_ >= std::ssize(reader.cells()) || reader.cells()[label_].empty()) reader.fail("the label is missing");
  return reader.cells()[label_];
}

Strings TableLayout::below_head(Index column, Index most) const {
  Strings cells;
  for (CsvReader reader = top_; std::ssize(cells) < most && reader.next();) {
    cells.push_back(class_name(reader.cells()[column]));
  }
  return cells;
}

Index TableLayout::column_called(const std::string& name) const {
  if (name == "first") return first_;
  if (name == "last") return width() - 1;
  const auto found = std::find(head().begin() + first_, head().end(), name);
  if (found == head().end()) top_.fail(fmt::format("no column is called '{}'; see --label-column", name));
  return found - head().begin();
}

bool TableLayout::is_known_value(const std::string& heading) const {
  return std::ranges::contains(options_.known_values, heading);
}

/// Ids that were given in the labels' order would make a model that is perfect on its own rows, and useless on others.
bool TableLayout::holds_ids(Index column) const {
  if (column < first_ || !options_.is_site || !is_headed_) return column < first_;
  const std::string& name = head()[column];
  if (heads_row_names(name)) return names_rows(below_head(column));
  const auto is_suffix = [&](std::string_view end) { return name.ends_with(end); };
  const bool is_id = std::ranges::any_of(std::array{"_id", " id", ".id", "Id", "ID"}, is_suffix);
  if (is_id && samples() >= fewest_in_a_pattern && names_rows(below_head(column))) {
    top_.fail(fmt::format("the column '{}' seems to name the rows; delete it, or head it 'id'", name));
  }
  return false;
}

Index TableLayout::find_label() const {
  if (!options_.label_column.empty()) return column_called(options_.label_column);
  const std::string& known = options_.known_label_column;
  const bool is_named = !known.empty() && !is_position(known);
  if (is_named && !is_number(known) && std::ranges::contains(head(), known)) return column_called(known);
  const auto heads_these = [&](const std::string& cell) {
    if (is_known_value(cell) || (options_.is_regression && heads_kinds(cell))) return false;
    return heads_labels(cell);
  };
  if (std::ranges::count_if(head(), heads_these) > 1)
    top_.fail("several columns are headed as labels; see --label-column");
  const auto named = std::ranges::find_if(head(), heads_these);
  if (named != head().end()) {
    const bool may_be_feature =
        options_.is_site && !options_.values && heads_kinds(*named) && named + 1 != head().end();
    if (may_be_feature && may_hold_classes(below_head(width() - 1, rows_sampled))) {
      refuse("the labels may be in the column '{}' or in '{}'; choose by --label-column", *named, head().back());
    }
    return named - head().begin();
  }
  if (is_by_name_) return no_column;
  if (options_.values ? *options_.values + 1 != width() - first_ : options_.has_labels_elsewhere) return no_column;
  if (known.empty()) return options_.is_site ? presume_label() : guess_label();
  if (options_.is_site && !is_named) return column_called(known);
  if (is_named || !still_holds_labels(column_called(known))) {
    refuse(
        "it has one column more than a sample has values, and {}; choose the labels by --label-column, or head a "
        "first column of row names 'id'",
        is_named ? fmt::format("none is headed '{}' as in training", known)
                 : fmt::format("the labels may not be in the {} as in training", known));
  }
  return column_called(known);
}

Index TableLayout::guess_label() const {
  const bool is_first = looks_like_labels(below_head(first_));
  if (is_first == looks_like_labels(below_head(width() - 1))) {
    refuse("{} looks like labels; choose by --label-column first, last or a name in the header",
           is_first ? "the first column as well as the last" : "neither the first column nor the last");
  }
  return is_first ? first_ : width() - 1;
}

Index TableLayout::presume_label() const {
  const auto column_headed = [&](std::string_view name) {
    return std::ranges::find_if(head(), [&](const std::string& cell) { return is_among(cell, {name}); }) -
           head().begin();
  };
  // Beside x, y may be a coordinate.
  const Index y = column_headed("y");
  const bool is_coordinate = y != width() - 1 && column_headed("x") < width();
  if (y < width() && !is_coordinate) return y;
  if (options_.is_regression) {
    refuse("no column is headed 'target' or 'y'; choose the one to predict by --label-column first, last or a heading");
  }
  const Strings first = below_head(first_, rows_sampled);
  const Strings last = below_head(width() - 1, rows_sampled);
  if (std::ranges::any_of(last, is_word)) return width() - 1;
  if (std::ranges::all_of(first, is_word) && !are_distinct(first)) return first_;
  if (may_hold_classes(first)) {
    refuse("the labels may be in the first column or the last; choose by --label-column first, last or a heading");
  }
  return width() - 1;
}

/// This end of the table holds the model's classes, words or one filler, and the other end does not rival it.
bool TableLayout::still_holds_labels(Index end) const {
  const auto is_class = [&](const std::string& cell) { return std::ranges::contains(options_.known_classes, cell); };
  const auto varies = [](const Strings& cells) {
    return std::ranges::adjacent_find(cells, std::not_equal_to()) != cells.end();
  };
  const Strings other = below_head(end == first_ ? width() - 1 : first_);
  if (varies(other) && std::ranges::all_of(other, is_class)) return false;
  const Strings own = rows_ > 1 ? below_head(end) : Strings{class_name(head()[end])};
  return (own.size() > 1 && !varies(own)) ||
         std::ranges::all_of(own, [&](const std::string& cell) { return is_class(cell) || !is_number(cell); });
}

/// Whether the first row's values go in even steps, but for rounding, as times and wavelengths do.
bool TableLayout::head_is_axis() const {
  std::vector<double> ticks;
  for (Index column = first_; column < width(); ++column) {
    if (column != label_) ticks.push_back(parse_decimal(head()[column]).value_or(NAN));
  }
  if (std::ssize(ticks) < fewest_in_a_pattern) return false;
  const double step = (ticks.back() - ticks.front()) / static_cast<double>(ticks.size() - 1);
  const auto is_uneven = [&](double a, double b) { return !(std::abs(b - a - step) < std::abs(step) / 4); };
  return std::ranges::adjacent_find(ticks, is_uneven) == ticks.end();
}

/// A header is mostly words; or it counts the columns, as pandas does; or it gives times or wavelengths, and a word
/// for the labels. Refuses a row that may be either.
bool TableLayout::has_header() const {
  Index words = 0;
  bool counts_columns = true;
  for (Index column = first_; column < width(); ++column) {
    if (column != label_ && is_word(head()[column])) ++words;
    counts_columns = counts_columns && head()[column] == std::to_string(column - first_);
  }
  if (first_ > 0 && !head()[0].empty()) return true;
  if (2 * words >= width() - first_ || (counts_columns && width() >= fewest_in_a_pattern)) return true;
  if (label_ == no_column) {
    if (counts_columns || (first_ > 0 && names_rows(below_head(0)))) return true;
  } else if (counts_columns || head()[label_] == options_.label_column || !is_number(head()[label_])) {
    return label_is_heading(counts_columns);
  }
  if (rows_ > 1 && head_is_axis()) {
    top_.fail("it may be a header of times or a sample; delete a header, or put one of words above a sample");
  }
  return false;
}

bool TableLayout::label_is_heading(bool counts_columns) const {
  const std::string& cell = head()[label_];
  const bool was_heading = cell == options_.known_label_column && !is_position(cell);
  if (heads_labels(cell) || cell == options_.label_column || was_heading) return true;
  const Strings labels = below_head(label_);
  if (labels.empty() || std::ranges::contains(options_.known_classes, cell) || std::ranges::contains(labels, cell)) {
    return false;
  }
  if (counts_columns || first_ > 0 || head_is_axis() || std::ranges::all_of(labels, is_number)) return true;
  top_.fail(fmt::format(
      "no other row has the label '{0}'; if this is a header, give --label-column '{0}', and if it is a sample, put "
      "a header above it",
      cell));
}

}  // namespace multirung::io
