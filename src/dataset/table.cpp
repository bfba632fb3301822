#include "dataset/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "dataset/arrays.hpp"
#include "io/csv.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr Index no_column = -1;
constexpr Index fewest_in_a_pattern = 5;

bool is_among(std::string cell, std::initializer_list<std::string_view> words) {
  std::ranges::transform(cell, cell.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::contains(words, cell);
}

bool heads_labels(const std::string& cell) {
  return is_among(cell, {"label", "labels", "class", "target", "category"});
}

bool heads_row_names(const std::string& cell) { return is_among(cell, {"", "id", "index", "unnamed: 0"}); }

bool is_position(const std::string& column) { return column == "first" || column == "last"; }

bool is_number(const std::string& cell) { return parse_decimal(cell).has_value(); }

bool is_fraction(const std::string& cell) { return std::fmod(parse_decimal(cell).value_or(0), 1) != 0; }

/// NumPy writes the label 3 as 3.000e+00. The text "007" stays as it is.
std::string class_name(const std::string& cell) {
  const std::optional<double> number = parse_decimal(cell);
  const bool is_whole = number && *number == std::floor(*number) && cell.find_first_of(".,") != std::string::npos;
  return is_whole ? fmt::format("{:.0f}", *number + 0.0) : cell;
}

/// Labels are words or whole numbers, which repeat and are not all the same.
bool looks_like_labels(const Strings& column) {
  const std::set<std::string> distinct(column.begin(), column.end());
  return distinct.size() >= 2 && distinct.size() <= std::max<std::size_t>(2, column.size() / 2) &&
         std::ranges::none_of(distinct, is_fraction);
}

bool are_distinct(const Strings& cells) { return std::set(cells.begin(), cells.end()).size() == cells.size(); }

/// Whole numbers that run one way; or that never repeat, where chance would have made ten pairs.
bool counts_rows(std::ranges::forward_range auto column) {
  constexpr double too_many_for_chance = 10;
  const bool is_ordered = std::ranges::is_sorted(column) || std::ranges::is_sorted(column, std::greater());
  std::set<double> seen;
  for (const double value : column) {
    if (value != std::floor(value) || (!seen.insert(value).second && !is_ordered)) return false;
  }
  const auto count = static_cast<double>(seen.size());
  return (is_ordered ? count : count * count / 2 / (*seen.rbegin() - *seen.begin() + 1)) >= too_many_for_chance;
}

bool names_rows(const Strings& column) { return are_distinct(column) && std::ranges::none_of(column, is_fraction); }

/// Which cells of a table are what.
class TableLayout {
 public:
  TableLayout(std::string_view text, const DatasetOptions& options) : top_(text), options_(options) {
    const auto is_title = [&] { return top_.cells().size() == 1 && !parse_decimal(top_.cells()[0]); };
    while (top_.next() && is_title()) continue;
    if (top_.cells().empty()) refuse("it is no table of numbers, nor a .npy, .npz or IDX file");
    first_ = heads_row_names(head()[0]) ? 1 : 0;
    CsvReader reader = top_;
    for (rows_ = 1; reader.next(); ++rows_) {
      if (reader.cells().size() != head().size()) {
        reader.fail(fmt::format("it has {} cells, and the first row has {}; every sample needs all of them",
                                reader.cells().size(), head().size()));
      }
    }
    label_ = find_label();
  }

  [[nodiscard]] Dataset read() const {
    const bool skips_head = has_header();
    if (first_ > 0 && !skips_head) top_.fail("column 1 is empty; fill it in, or head it 'id' if it names the rows");
    const Index samples = rows_ - (skips_head ? 1 : 0);
    const Index length = width() - first_ - (label_ == no_column ? 0 : 1);
    if (samples == 0 || length == 0) refuse("it has no samples");
    const Buffer<float> values(samples * length);
    Dataset data;
    float* to = values.data();
    CsvReader reader = top_;
    if (skips_head) reader.next();
    do {
      if (first_ > 0) data.row_names.push_back(class_name(reader.cells()[0]));
      for (Index column = first_; column < width(); ++column) {
        if (column != label_) {
          *to++ = single_precision(reader, column);
        } else if (options_.wants_labels) {
          if (reader.cells()[column].empty()) reader.fail("the label is missing");
          data.labels.push_back(class_name(reader.cells()[column]));
        }
      }
    } while (reader.next());
    if (options_.shape.empty()) refuse_counters(values.span(), length);
    data.values = arrange_samples(Array(values, {samples, length}), options_.shape);
    if (label_ != no_column) data.label_column = name_of_label_column(skips_head);
    return data;
  }

 private:
  [[nodiscard]] const Strings& head() const { return top_.cells(); }
  [[nodiscard]] Index width() const { return std::ssize(head()); }

  static float single_precision(CsvReader& reader, Index column) {
    const double value = reader.number(column);
    if (std::abs(value) > std::numeric_limits<float>::max()) {
      reader.fail(fmt::format("column {} holds {}, which is beyond single precision", column + 1, value));
    }
    return static_cast<float>(value);
  }

  /// Where the rows were once sorted by class, a counter gives the labels away.
  void refuse_counters(std::span<const float> values, Index length) const {
    for (Index place = 0; place < length; ++place) {
      if (!counts_rows(values.subspan(place) | std::views::stride(length))) continue;
      const Index column = first_ + place + (label_ != no_column && first_ + place >= label_ ? 1 : 0);
      refuse(
          "column {} seems to number the rows; delete it, or put it first and head it 'id'. If it is one of a "
          "sample's values, give --shape 1,{}",
          column + 1, length);
    }
  }

  [[nodiscard]] std::string name_of_label_column(bool is_headed) const {
    const std::string& name = head()[label_];
    if (is_headed && !is_number(name) && !is_position(name)) return name;
    return label_ == first_ ? "first" : label_ == width() - 1 ? "last" : name;
  }

  [[nodiscard]] Strings below_head(Index column) const {
    Strings cells;
    for (CsvReader reader = top_; reader.next();) cells.push_back(class_name(reader.cells()[column]));
    return cells;
  }

  [[nodiscard]] Index column_called(const std::string& name) const {
    if (name == "first") return first_;
    if (name == "last") return width() - 1;
    const auto found = std::find(head().begin() + first_, head().end(), name);
    if (found == head().end()) top_.fail(fmt::format("no column is called '{}'; see --label-column", name));
    return found - head().begin();
  }

  [[nodiscard]] Index find_label() const {
    if (!options_.label_column.empty()) return column_called(options_.label_column);
    const std::string& known = options_.known_label_column;
    const bool is_named = !known.empty() && !is_position(known);
    if (is_named && !is_number(known) && std::ranges::contains(head(), known)) return column_called(known);
    if (std::ranges::count_if(head(), heads_labels) > 1)
      top_.fail("several columns are headed as labels; see --label-column");
    const auto named = std::ranges::find_if(head(), heads_labels);
    if (named != head().end()) return named - head().begin();
    const bool has_shape = !options_.shape.empty();
    if (has_shape ? element_count(options_.shape) + 1 != width() - first_ : !options_.labels.empty()) return no_column;
    if (known.empty()) return guess_label();
    if (is_named || !still_holds_labels(column_called(known))) {
      refuse(
          "it has one column more than a sample has values, and {}; choose the labels by --label-column, or head a "
          "first column of row names 'id'",
          is_named ? fmt::format("none is headed '{}' as in training", known)
                   : fmt::format("the labels may not be in the {} as in training", known));
    }
    return column_called(known);
  }

  [[nodiscard]] Index guess_label() const {
    const bool is_first = looks_like_labels(below_head(first_));
    if (is_first == looks_like_labels(below_head(width() - 1))) {
      refuse("{} looks like labels; choose by --label-column first, last or a name in the header",
             is_first ? "the first column as well as the last" : "neither the first column nor the last");
    }
    return is_first ? first_ : width() - 1;
  }

  /// This end of the table holds the model's classes, words or one filler, and the other end does not rival it.
  [[nodiscard]] bool still_holds_labels(Index end) const {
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
  [[nodiscard]] bool head_is_axis() const {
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
  [[nodiscard]] bool has_header() const {
    Index words = 0;
    bool counts_columns = true;
    for (Index column = first_; column < width(); ++column) {
      if (column != label_ && !is_number(head()[column])) ++words;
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

  [[nodiscard]] bool label_is_heading(bool counts_columns) const {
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

  CsvReader top_;
  const DatasetOptions& options_;
  /// After any column of row names.
  Index first_ = 0;
  Index rows_ = 0;
  Index label_ = no_column;
};

/// Samples without names can only take the labels as they come, which numbers out of order put in doubt.
Strings in_order_of_samples(Strings labels, const Strings& ids, const Strings& row_names) {
  if (ids == row_names) return labels;
  if (row_names.empty()) {
    if (!std::ranges::all_of(ids, is_number) || std::ranges::is_sorted(ids, {}, parse_decimal)) return labels;
    refuse(
        "its ids are out of order, and the samples have none to match; sort it, or delete the ids if each row is in "
        "its sample's place");
  }
  std::map<std::string, std::string> label_of;
  for (const auto& [id, label] : std::views::zip(ids, labels)) {
    if (!label_of.emplace(id, label).second) refuse("it has the id '{}' twice", id);
  }
  Strings ordered;
  for (const std::string& name : row_names) {
    const auto found = label_of.find(name);
    if (found == label_of.end()) refuse("it has no label for the id '{}'", name);
    ordered.push_back(found->second);
  }
  return ordered;
}

Strings decode_label_columns(CsvReader reader, const Strings& row_names) {
  const Strings head = reader.cells();
  const auto named = std::ranges::find_if(head, heads_labels);
  if (named == head.end() && !(head.size() == 2 && heads_row_names(head[0]))) {
    reader.fail("expected one label on a line, or a column headed 'label'");
  }
  const std::size_t place = named == head.end() ? 1 : named - head.begin();
  // pandas puts its own index before the user's.
  const auto ids_named = std::ranges::find_last_if(head, heads_row_names);
  const std::size_t id_place = ids_named.empty() ? 0 : ids_named.begin() - head.begin();
  Strings labels;
  Strings ids;
  while (reader.next()) {
    Strings cells = reader.cells();
    if (cells.size() > head.size()) reader.fail("it has more cells than the first row");
    cells.resize(head.size());
    if (cells[place].empty()) reader.fail("the label is missing");
    labels.push_back(class_name(cells[place]));
    ids.push_back(class_name(cells[id_place]));
  }
  const bool has_ids = id_place != place && (!ids_named.empty() || are_distinct(ids));
  return has_ids ? in_order_of_samples(std::move(labels), ids, row_names) : labels;
}

}  // namespace

Dataset decode_table(std::string_view text, const DatasetOptions& options) { return TableLayout(text, options).read(); }

Strings decode_label_lines(std::string_view text, std::optional<Index> samples, const Strings& row_names) {
  CsvReader reader(text, ',');
  Strings labels;
  while (reader.next()) {
    const bool may_be_header = labels.size() <= 1;  // After a title, if there is one.
    if (reader.cells().size() > 1 && may_be_header) return decode_label_columns(reader, row_names);
    if (reader.cells().size() > 1) reader.fail("it has more cells than the first row");
    labels.push_back(class_name(reader.cells()[0]));
  }
  if (labels.empty()) return {};
  const bool is_word_above_numbers =
      !is_number(labels[0]) && std::ranges::all_of(labels | std::views::drop(1), is_number);
  const bool is_odd_one = labels.size() > 1 && std::ranges::count(labels, labels[0]) == 1 && samples &&
                          (std::ssize(labels) == *samples + 1 || is_word_above_numbers);
  if (heads_labels(labels[0]) || is_odd_one) labels.erase(labels.begin());
  return labels;
}

}  // namespace multirung::io
