// Which cells of a table with a sample in each row are its header, its row names, its labels and its values.
#pragma once

#include <limits>

#include "io/csv.hpp"

namespace multirung::io {

using Strings = std::vector<std::string>;

bool is_number(const std::string& cell);
/// 1 or 0 for true or false, as spreadsheets, R and pandas write them.
std::optional<double> parse_truth(const std::string& cell);
bool heads_labels(const std::string& cell);
bool heads_row_names(const std::string& cell);
/// "first" or "last"
bool is_position(const std::string& column);
bool are_distinct(const Strings& cells);
/// NumPy writes the label 3 as 3.000e+00. The text "007" stays as it is.
std::string class_name(const std::string& cell);

struct TableOptions {
  /// "first", "last" or a name in the header. If empty, the table decides.
  std::string label_column{};
  /// What a model knows from its training, which settles what a small table leaves in doubt.
  std::string known_label_column{};
  Strings known_classes{};
  /// In a sample, if that is known. The table has labels only if it has a column more.
  std::optional<Index> values{};
  bool has_labels_elsewhere = false;
  /// A site's table may hold one class, so its labels are where the model had them, or else last unless that is in
  /// doubt. Its values may be true or false.
  bool is_site = false;
  /// Of a site. Nothing in the cells then shows which column it is.
  bool is_regression = false;
  /// A header that has all of these gives the values by them, and its other columns are passed over.
  Strings known_values{};
};

class TableLayout {
 public:
  static constexpr Index no_column = -1;

  /// The text must outlive it.
  TableLayout(std::string_view text, TableOptions options);

  [[nodiscard]] Index samples() const { return rows_ - (is_headed_ ? 1 : 0); }
  [[nodiscard]] bool has_row_names() const { return first_ > 0; }
  [[nodiscard]] Index label() const { return label_; }
  [[nodiscard]] const std::vector<Index>& value_columns() const { return value_columns_; }
  /// Empty unless the header has words.
  [[nodiscard]] Strings value_names() const;
  /// In the words of `TableOptions::label_column`, or empty.
  [[nodiscard]] std::string label_column() const;

  /// A reader that is at the first sample.
  [[nodiscard]] CsvReader first_sample() const;
  /// The cell of the reader's row, which must not be empty.
  [[nodiscard]] const std::string& label_in(const CsvReader& reader) const;

 private:
  [[nodiscard]] const Strings& head() const { return top_.cells(); }
  [[nodiscard]] Index width() const { return std::ssize(head()); }
  [[nodiscard]] Strings below_head(Index column, Index most = std::numeric_limits<Index>::max()) const;
  [[nodiscard]] Index column_called(const std::string& name) const;
  [[nodiscard]] bool is_known_value(const std::string& heading) const;
  [[nodiscard]] bool holds_ids(Index column) const;
  [[nodiscard]] Index find_label() const;
  [[nodiscard]] Index guess_label() const;
  [[nodiscard]] Index presume_label() const;
  [[nodiscard]] bool still_holds_labels(Index end) const;
  [[nodiscard]] bool head_is_axis() const;
  [[nodiscard]] bool has_header() const;
  [[nodiscard]] bool label_is_heading(bool counts_columns) const;

  CsvReader top_;
  TableOptions options_;
  /// After any column of row names.
  Index first_ = 0;
  Index rows_ = 0;
  Index label_ = no_column;
  bool is_headed_ = false;
  bool is_by_name_ = false;
  std::vector<Index> value_columns_;
};

}  // namespace multirung::io
