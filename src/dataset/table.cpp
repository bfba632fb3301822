#include "dataset/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "dataset/arrays.hpp"
#include "io/csv.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr Index no_column = -1;

bool is_among(std::string cell, std::initializer_list<std::string_view> words) {
  std::ranges::transform(cell, cell.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::contains(words, cell);
}

bool heads_labels(const std::string& cell) {
  return is_among(cell, {"label", "labels", "class", "target", "category"});
}

bool heads_row_names(const std::string& cell) { return is_among(cell, {"", "id", "index", "unnamed: 0"}); }

/// NumPy writes the label 3 as 3.000e+00. The text "007" stays as it is.
std::string class_name(const std::string& cell) {
  const std::optional<double> number = parse_decimal(cell);
  const bool is_whole = number && *number == std::floor(*number) && cell.find_first_of(".,") != std::string::npos;
  return is_whole ? fmt::format("{:.0f}", *number + 0.0) : cell;
}

enum class Likeness { not_labels, whole_numbers, words };

/// Labels repeat, and are not all the same.
Likeness likeness_to_labels(std::span<const std::string> column) {
  const std::set<std::string> distinct(column.begin(), column.end());
  if (distinct.size() < 2 || distinct.size() > std::max<std::size_t>(2, column.size() / 2)) return Likeness::not_labels;
  std::size_t words = 0;
  for (const std::string& cell : distinct) {
    const std::optional<double> number = parse_decimal(cell);
    if (number && *number != std::floor(*number)) return Likeness::not_labels;
    words += number ? 0 : 1;
  }
  return 2 * words > distinct.size() ? Likeness::words : Likeness::whole_numbers;
}

bool names_rows(const Strings& column) {
  const auto is_fraction = [](const std::string& cell) { return std::fmod(parse_decimal(cell).value_or(0), 1) != 0; };
  return std::set(column.begin(), column.end()).size() == column.size() && std::ranges::none_of(column, is_fraction);
}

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
      for (Index column = first_; column < width(); ++column) {
        if (column != label_) {
          *to++ = single_precision(reader, column);
        } else if (options_.wants_labels) {
          if (reader.cells()[column].empty()) reader.fail("the label is missing");
          data.labels.push_back(class_name(reader.cells()[column]));
        }
      }
    } while (reader.next());
    data.values = arrange_samples(Array(values, {samples, length}), options_.shape);
    if (label_ != no_column) {
      data.label_column = label_ == first_ ? "first" : label_ == width() - 1 ? "last" : head()[label_];
    }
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
    const auto named = std::ranges::find_if(head(), heads_labels);
    if (named != head().end()) return named - head().begin();
    const bool has_shape = !options_.shape.empty();
    if (has_shape ? element_count(options_.shape) + 1 != width() - first_ : !options_.labels.empty()) return no_column;
    if (!options_.known_label_column.empty()) return column_called(options_.known_label_column);

    const Likeness first = likeness_to_labels(below_head(first_));
    const Likeness last = likeness_to_labels(below_head(width() - 1));
    if (first == last) {
      refuse("{} looks like labels; choose by --label-column first, last or a name in the header",
             first == Likeness::not_labels ? "neither the first column nor the last"
                                           : "the first column as well as the last");
    }
    return first > last ? first_ : width() - 1;
  }

  /// A header is mostly words; or it counts the columns, as pandas does; or it gives times or wavelengths, and a word
  /// for the labels.
  [[nodiscard]] bool has_header() const {
    Index words = 0;
    bool counts_columns = true;
    for (Index column = first_; column < width(); ++column) {
      if (column != label_ && !parse_decimal(head()[column])) ++words;
      counts_columns = counts_columns && head()[column] == std::to_string(column - first_);
    }
    constexpr Index too_many_for_chance = 5;
    if (first_ > 0 && !head()[0].empty()) return true;
    if (2 * words >= width() - first_ || (counts_columns && width() >= too_many_for_chance)) return true;
    if (label_ == no_column) return counts_columns || (first_ > 0 && names_rows(below_head(0)));
    const std::string& cell = head()[label_];
    if (heads_labels(cell) || cell == options_.label_column) return true;
    if (!counts_columns && parse_decimal(cell)) return false;
    return std::ranges::count(options_.known_classes, cell) == 0 && std::ranges::count(below_head(label_), cell) == 0;
  }

  CsvReader top_;
  const DatasetOptions& options_;
  /// After any column of row names.
  Index first_ = 0;
  Index rows_ = 0;
  Index label_ = no_column;
};

}  // namespace

Dataset decode_table(std::string_view text, const DatasetOptions& options) { return TableLayout(text, options).read(); }

Strings decode_label_lines(std::string_view text, std::optional<Index> samples) {
  CsvReader reader(text, ',');
  if (!reader.next()) return {};
  const Strings head = reader.cells();
  auto column = std::ranges::find_if(head, heads_labels);
  const bool is_headed = column != head.end() || (head.size() == 2 && heads_row_names(head[0]));
  if (!is_headed && head.size() > 1) reader.fail("expected one label on a line, or a column headed 'label'");
  if (column == head.end()) --column;
  const std::size_t place = column - head.begin();

  Strings labels{class_name(*column)};
  bool are_numbers = true;
  while (reader.next()) {
    if (reader.cells().size() > head.size()) reader.fail("it has more cells than the first row");
    if (reader.cells().size() <= place || reader.cells()[place].empty()) reader.fail("the label is missing");
    labels.push_back(class_name(reader.cells()[place]));
    are_numbers = are_numbers && parse_decimal(labels.back());
  }
  const bool is_odd_one = std::ranges::count(labels, labels[0]) == 1 && samples &&
                          (std::ssize(labels) == *samples + 1 || (are_numbers && !parse_decimal(labels[0])));
  if (is_headed || (is_odd_one && labels.size() > 1)) labels.erase(labels.begin());
  return labels;
}

}  // namespace multirung::io
