#include "io/csv.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

std::string_view first_line(std::string_view text) { return {text.begin(), std::ranges::find_if(text, ends_line)}; }

/// "#1,2,3" is a row.
bool is_comment(std::string_view line) {
  return line.starts_with("# ") || (line.starts_with('#') && line.find_first_of(",;\t") == std::string_view::npos);
}

char guess_separator(std::string_view text, char last_resort) {
  constexpr int lines_sampled = 10;
  std::array<Index, 256> count{};
  bool is_quoted = false;
  for (const char letter : text) {
    is_quoted = is_quoted != (letter == '"');
    if (!is_quoted) ++count[static_cast<unsigned char>(letter)];
    if (count['\n'] > lines_sampled || count['\r'] > lines_sampled) break;
  }
  // Beside tabs or semicolons, each cell may hold a decimal comma.
  for (const char separator : {'\t', ';'}) {
    if (count[separator] > 0 && 2 * count[separator] >= count[',']) return separator;
  }
  return count[','] > 0 ? ',' : last_resort;
}

/// Such as 12,345.
bool may_be_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_not_of("+-"));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && comma + 4 == number.size() && number.front() != '0';
}

}  // namespace

std::optional<double> parse_decimal(std::string_view cell) {
  if (const std::size_t comma = cell.find(','); comma != std::string_view::npos) {
    if (comma != cell.rfind(',')) return std::nullopt;
    return parse_decimal(std::string(cell).replace(comma, 1, 1, '.'));
  }
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc{} || end != cell.data() + cell.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

CsvReader::CsvReader(std::string_view text, char last_resort) : rest_(text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.contains('\0')) {
    refuse("it is UTF-16, or not text at all; save it as CSV in UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (rest_.starts_with(byte_order_mark)) rest_.remove_prefix(byte_order_mark.size());
  std::optional<char> separator;
  while (!rest_.empty()) {
    const std::string_view line = first_line(rest_);
    const bool is_excel_hint = line.starts_with("sep=") && line.size() == 5;
    if (!line.empty() && !is_excel_hint && !is_comment(line)) break;
    if (is_excel_hint) separator = line.back();
    rest_.remove_prefix(line.size());
    skip_line_end();
  }
  separator_ = separator ? *separator : guess_separator(rest_, last_resort);
}

bool CsvReader::next() {
  for (cells_.clear(); cells_.empty() && !rest_.empty();) read_row();
  if (cells_.empty() && !doubt_.empty()) refuse("{}", doubt_);
  return !cells_.empty();
}

void CsvReader::skip_blanks() {
  while (rest_.starts_with(' ') || (rest_.starts_with('\t') && separator_ != '\t')) rest_.remove_prefix(1);
}

void CsvReader::skip_line_end() {
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++lines_read_;
}

void CsvReader::read_quoted(std::string& cell) {
  while (true) {
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) fail("a quotation mark is never closed");
    cell += rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
  }
  lines_read_ += std::ranges::count(cell, '\n');
}

void CsvReader::read_row() {
  line_ = lines_read_ + 1;
  const auto ends_cell = [&](char letter) { return letter == separator_ || ends_line(letter); };
  while (true) {
    std::string& cell = cells_.emplace_back();
    skip_blanks();
    if (rest_.starts_with('"')) read_quoted(cell);
    const std::string_view plain(rest_.begin(), std::ranges::find_if(rest_, ends_cell));
    rest_.remove_prefix(plain.size());
    cell += plain;
    cell.erase(cell.find_last_not_of(" \t") + 1);
    cell.erase(0, cell.find_first_not_of(" \t"));
    if (rest_.empty() || ends_line(rest_.front())) break;
    rest_.remove_prefix(1);
  }
  skip_line_end();
  while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
}

double CsvReader::number(Index column) {
  constexpr std::size_t most_quoted = 40;
  const std::string_view cell = cells_[column];
  const auto place = [&] { return fmt::format("column {} holds '{}'", column + 1, cell.substr(0, most_quoted)); };
  const std::optional<double> value = parse_decimal(cell);
  if (!value) fail(place() + ", and not a finite number such as -1.5e-3");

  const auto* mark = std::ranges::find_if(cell, [](char letter) { return letter == '.' || letter == ','; });
  if (mark == cell.end()) return *value;
  if (decimal_mark_ != 0 && *mark != decimal_mark_) {
    fail(fmt::format("{}, after numbers with '{}'; use one decimal mark, and none for thousands", place(),
                     decimal_mark_));
  }
  if (*mark == '.' || !may_be_thousands(cell)) {
    doubt_.clear();
  } else if (decimal_mark_ == 0) {
    doubt_ = fmt::format("line {}: {}, whose comma may mark decimals or thousands; save it with decimal points", line_,
                         place());
  }
  decimal_mark_ = *mark;
  return *value;
}

void CsvReader::fail(std::string_view fault) const { refuse("line {}: {}", line_, fault); }

}  // namespace multirung::io
