#include "io/site_file.hpp"

#include <algorithm>
#include <map>

#include "io/gzip.hpp"
#include "io/line_reader.hpp"
#include "io/refuse.hpp"
#include "io/table_layout.hpp"

namespace multirung::io {
namespace {

/// Labels as they are written, into classes or values.
class Targets {
 public:
  explicit Targets(SiteOptions::Labels kind) : kind_(kind) {}

  /// `reader` names the line of a bad one.
  void add(std::string_view label, const auto& reader) {
    if (kind_ == SiteOptions::Labels::values) {
      const std::optional<double> value = parse_decimal(label);
      if (!value) reader.fail(fmt::format("the label is '{:.40}', and least squares needs a finite number", label));
      values_.push_back(*value);
    } else if (kind_ == SiteOptions::Labels::classes) {
      auto known = place_of_spelling_.find(label);
      if (known == place_of_spelling_.end()) {
        const std::string spelling(label);
        if (std::ranges::contains(missing_marks, spelling))
          reader.fail(fmt::format("the label is missing ({})", label));
        const auto place = place_of_class_.try_emplace(canonical(spelling), place_of_class_.size()).first->second;
        known = place_of_spelling_.emplace(spelling, place).first;
      }
      values_.push_back(static_cast<double>(known->second));
    }
  }

  federated::Site site_of(federated::Features features, federated::Schema schema) {
    schema.classes.resize(place_of_class_.size());
    for (const auto& [name, place] : place_of_class_) schema.classes[place] = name;
    if (std::ranges::all_of(schema.classes, is_number)) schema.label_type = "number";
    return {std::move(features), std::move(values_), std::move(schema)};
  }

 private:
  /// As NumPy, pandas, R, databases and spreadsheets write them.
  static constexpr std::array<std::string_view, 10> missing_marks{"nan", "NaN",  "NA",   "<NA>", "N/A",
                                                                  "n/a", "#N/A", "NULL", "null", "?"};

  /// +1, 1.0 and 1e0 are the class 1.
  static std::string canonical(const std::string& label) {
    const std::optional<double> number = parse_decimal(label);
    const bool is_plain = label.find_first_of("+.,eE") == std::string::npos && label != "-0";
    return !number || is_plain ? label : fmt::format("{}", *number + 0.0);
  }

  SiteOptions::Labels kind_;
  std::vector<double> values_;
  std::map<std::string, std::size_t, std::less<>> place_of_spelling_;
  std::map<std::string, std::size_t> place_of_class_;
};

bool starts_remark(std::string_view word) { return word.starts_with('#'); }

/// Such as "12:0.5".
bool is_indexed(std::string_view word) {
  const std::size_t end = word.find_first_not_of("0123456789");
  return end != 0 && end != std::string_view::npos && word[end] == ':';
}

/// One of the first lines is "[label] index:value ...".
bool is_libsvm(std::string_view text) {
  constexpr int lines_sampled = 100;
  LineReader reader(text);
  for (int line = 0; line < lines_sampled && reader.find_record(); ++line, reader.next_line()) {
    const std::string_view first = reader.word();
    if (starts_remark(first)) continue;
    const std::string_view second = reader.word();
    if (first.find_first_of(",;") != std::string_view::npos) return false;
    if (is_indexed(first) || is_indexed(second) || second.starts_with("qid:")) return true;
  }
  return false;
}

/// Lines of "label index:value ...".
class LibsvmReader {
 public:
  LibsvmReader(std::string_view text, SiteOptions::Labels kind) : reader_(text), kind_(kind), targets_(kind) {
    const auto entries = std::ranges::count(text, ':');
    indices_.reserve(entries);
    values_.reserve(entries);
  }

  federated::Site read() {
    for (; reader_.find_record(); reader_.next_line()) {
      if (reader_.peek() != '#') read_row();
    }
    if (indices_.empty()) refuse("it has no features");
    const auto [lowest, highest] = std::ranges::minmax(indices_);
    const sparse::CsrView<std::int32_t> rows{std::ssize(starts_) - 1, highest + 1, starts_, indices_, values_};
    return targets_.site_of(sparse::Matrix(rows, 1), {.first_index = std::min(lowest, 1)});
  }

 private:
  void read_row() {
    std::string_view word = reader_.word();
    if (word.contains(','))
      reader_.fail(fmt::format("the label '{:.40}' has a comma; give each sample one label", word));
    if (!word.contains(':')) {
      targets_.add(word, reader_);
      word = reader_.word();
    } else if (kind_ != SiteOptions::Labels::ignored) {
      reader_.fail("the label is missing");
    }
    for (; !word.empty() && !starts_remark(word); word = reader_.word()) {
      if (word.starts_with("qid:")) continue;
      if (read_entry(word)) break;
    }
    refuse_repeats(std::span(indices_).subspan(starts_.back()));
    if (std::ssize(indices_) > std::numeric_limits<std::int32_t>::max())
      refuse("it has over 2^31 entries; cut it in two");
    starts_.push_back(static_cast<std::int32_t>(indices_.size()));
  }

  /// Says whether a comment follows it at once.
  bool read_entry(std::string_view word) {
    const char* end = word.data() + word.size();
    std::uint64_t index = 0;
    const auto [colon, error] = std::from_chars(word.data(), end, index);
    if (colon == word.data() || colon == end || *colon != ':') {
      reader_.fail(fmt::format("expected index:value, and found '{:.40}'", word));
    }
    if (error != std::errc{} || index > largest_feature_index) {
      reader_.fail(fmt::format("the index in '{:.40}' is past the limit of {}; renumber the features, or hash them",
                               word, largest_feature_index));
    }
    indices_.push_back(static_cast<std::int32_t>(index));
    const std::string_view number(colon + 1, std::find(colon, end, '#'));
    const std::optional<double> value = number == "1" ? 1 : number.contains(',') ? std::nullopt : parse_decimal(number);
    if (!value) reader_.fail(fmt::format("the value in '{:.40}' is not a finite number such as -1.5e-3", word));
    values_.push_back(*value);
    return number.data() + number.size() != end;
  }

  void refuse_repeats(std::span<const std::int32_t> row) const {
    if (std::ranges::adjacent_find(row, std::greater_equal()) == row.end()) return;
    std::vector sorted(row.begin(), row.end());
    std::ranges::sort(sorted);
    const auto twice = std::ranges::adjacent_find(sorted);
    if (twice != sorted.end())
      reader_.fail(fmt::format("the index {} is there twice; keep one, or add them up", *twice));
  }

  LineReader reader_;
  SiteOptions::Labels kind_;
  Targets targets_;
  std::vector<std::int32_t> starts_{0};
  std::vector<std::int32_t> indices_;
  std::vector<double> values_;
};

federated::Site decode_site_table(std::string_view text, const SiteOptions& options) {
  TableOptions layout{.label_column = options.label_column,
                      .is_site = true,
                      .is_regression = options.labels == SiteOptions::Labels::values};
  if (options.model != nullptr) {
    layout.known_label_column = options.model->label_column;
    layout.known_classes = options.model->classes;
    layout.known_values = options.model->feature_names;
    layout.values = options.model->features;
  }
  const TableLayout table(text, layout);
  const bool wants_labels = options.labels != SiteOptions::Labels::ignored;
  if (wants_labels && table.label() == TableLayout::no_column) {
    refuse("it needs labels beside the model's {} features; name their column by --label-column", *layout.values);
  }
  const Index width = std::ssize(table.value_columns());
  const auto values = std::make_shared<std::vector<double>>();
  values->reserve(table.samples() * width);
  Targets targets(options.labels);
  CsvReader reader = table.first_sample();
  do {
    for (const Index column : table.value_columns()) {
      const std::optional<double> truth = parse_truth(reader.cells()[column]);
      values->push_back(truth ? *truth : reader.number(column));
    }
    if (wants_labels) targets.add(table.label_in(reader), reader);
    if (options.labels == SiteOptions::Labels::values) reader.number(table.label());  // It checks the decimal mark.
  } while (reader.next());
  return targets.site_of({*values, table.samples(), width, values},
                         {.feature_names = table.value_names(), .label_column = table.label_column()});
}

}  // namespace

federated::Site decode_site(std::string_view text, const SiteOptions& options) {
  if (text.contains('\0')) refuse("it is UTF-16, or not text at all; save it as LIBSVM or CSV in UTF-8");
  if (text.contains('\r') && !text.contains('\n')) {
    std::string lines(text);
    std::ranges::replace(lines, '\r', '\n');
    return decode_site(lines, options);
  }
  return is_libsvm(text) ? LibsvmReader(text, options.labels).read() : decode_site_table(text, options);
}

federated::Site read_site(const std::filesystem::path& path, const SiteOptions& options) {
  federated::Site site = within(path.string(), [&] { return decode_site(unpacked(path).text(), options); });
  site.name = path.string();
  return site;
}

}  // namespace multirung::io
