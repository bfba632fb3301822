#include "dataset/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "dataset/arrays.hpp"
#include "io/refuse.hpp"
#include "io/table_layout.hpp"

namespace multirung::io {
namespace {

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

float single_precision(CsvReader& reader, Index column) {
  const double value = reader.number(column);
  if (std::abs(value) > std::numeric_limits<float>::max()) {
    reader.fail(fmt::format("column {} holds {}, which is beyond single precision", column + 1, value));
  }
  return static_cast<float>(value);
}

/// Where the rows were once sorted by class, a counter gives the labels away.
void refuse_counters(std::span<const float> values, std::span<const Index> columns) {
  for (std::size_t place = 0; place < columns.size(); ++place) {
    if (!counts_rows(values.subspan(place) | std::views::stride(std::ssize(columns)))) continue;
    refuse(
        "column {} seems to number the rows; delete it, or put it first and head it 'id'. If it is one of a "
        "sample's values, give --shape 1,{}",
        columns[place] + 1, columns.size());
  }
}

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

Dataset decode_table(std::string_view text, const DatasetOptions& options) {
  const TableLayout table(text, {options.label_column, options.known_label_column, options.known_classes,
                                 options.shape.empty() ? std::nullopt : std::optional(element_count(options.shape)),
                                 !options.labels.empty()});
  const Index length = std::ssize(table.value_columns());
  const Buffer<float> values(table.samples() * length);
  Dataset data;
  float* to = values.data();
  CsvReader reader = table.first_sample();
  do {
    if (table.has_row_names()) data.row_names.push_back(class_name(reader.cells()[0]));
    for (const Index column : table.value_columns()) *to++ = single_precision(reader, column);
    if (options.wants_labels && table.label() != TableLayout::no_column) {
      data.labels.push_back(class_name(table.label_in(reader)));
    }
  } while (reader.next());
  if (options.shape.empty()) refuse_counters(values.span(), table.value_columns());
  data.values = arrange_samples(Array(values, {table.samples(), length}), options.shape);
  data.label_column = table.label_column();
  return data;
}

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
