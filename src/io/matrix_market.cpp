#include "io/matrix_market.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <numeric>

#include "backend/team.hpp"
#include "io/line_reader.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

using sparse::Entry;

struct MarketHeader {
  bool is_vector = false;
  bool is_array = false;
  bool is_pattern = false;
  bool is_symmetric = false;
  Index rows = 0;
  Index columns = 1;
  /// The number of lines of data.
  Index records = 0;
};

std::string lower_case_word(LineReader& line) {
  std::string word(line.word());
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

std::string banner_word(LineReader& line, std::initializer_list<std::string_view> choices) {
  const LineReader before = line;
  std::string word = lower_case_word(line);
  if (word == "complex") line.fail("the numbers are complex, and only real ones can be solved for");
  if (word == "skew-symmetric") line.fail("the matrix is skew-symmetric, and only symmetric ones can be solved");
  if (!std::ranges::contains(choices, word)) before.expected(fmt::to_string(fmt::join(choices, " or ")));
  return word;
}

MarketHeader read_banner(LineReader& line) {
  while (line.peek() == '\n') line.next_line();
  const std::string mark = lower_case_word(line);
  if (mark != "%%matrixmarket" && mark != "%matrixmarket") {
    line.fail(
        "not a Matrix Market file, which is UTF-8 text that starts like '%%MatrixMarket matrix coordinate real "
        "general'");
  }
  MarketHeader header;
  header.is_vector = banner_word(line, {"matrix", "vector"}) == "vector";
  header.is_array = banner_word(line, {"coordinate", "array"}) == "array";
  header.is_pattern = banner_word(line, {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  header.is_symmetric = banner_word(line, {"general", "symmetric", "hermitian"}) != "general";
  if (header.is_array && header.is_pattern) line.fail("an array cannot be a pattern");
  line.end_line();
  return header;
}

MarketHeader read_market_header(LineReader& line) {
  constexpr Index most_rows = std::numeric_limits<std::int32_t>::max();
  MarketHeader header = read_banner(line);
  line.find_record();
  header.rows = line.integer("the number of rows", 1, most_rows);
  if (!header.is_vector) header.columns = line.integer("the number of columns", 1, most_rows);
  if (header.is_symmetric && header.rows != header.columns)
    line.fail(fmt::format("a symmetric matrix is square, and this is {} by {}", header.rows, header.columns));
  if (header.is_array) {
    header.records = header.is_symmetric ? header.rows * (header.rows + 1) / 2 : header.rows * header.columns;
  } else {
    header.records = line.integer("the number of entries", 0, LineReader::largest_integer);
  }
  line.end_line();
  return header;
}

/// Returns the end of the entries. Those of an array have no place yet.
Entry* read_records(LineReader line, const MarketHeader header, Entry* next) {
  for (; line.find_record(); line.end_line()) {
    const Index row = header.is_array ? 1 : line.integer("a row", 1, header.rows);
    const Index column = header.is_array || header.is_vector ? 1 : line.integer("a column", 1, header.columns);
    *next++ = {row - 1, column - 1, header.is_pattern ? 1 : line.real()};
  }
  return next;
}

/// For a refusal, which can afford to start again.
LineReader at_record(LineReader line, Index record) {
  for (; line.find_record() && record > 0; --record) line.next_line();
  return line;
}

/// Gives an array's values their places, down one column after another, and drops the zeros.
std::span<Entry> place_values(std::span<Entry> values, const MarketHeader& header) {
  Index row = 0;
  Index column = 0;
  std::size_t kept = 0;
  for (const Entry listed : values) {
    if (listed.value != 0) values[kept++] = {row, column, listed.value};
    if (++row < header.rows) continue;
    ++column;
    row = header.is_symmetric ? column : 0;
  }
  return values.first(kept);
}

/// An entry may lie on either side of the diagonal. One that lies on both would be counted twice.
void require_one_of_each_pair(std::span<const Entry> entries, const LineReader& body) {
  const auto is_above = [](const Entry& entry) { return entry.row < entry.column; };
  if (std::ranges::none_of(entries, is_above)) return;
  std::vector<std::pair<Index, Index>> below;
  for (const Entry& entry : entries) {
    if (entry.row > entry.column) below.emplace_back(entry.row, entry.column);
  }
  std::ranges::sort(below);
  for (const Entry& entry : entries) {
    if (!std::ranges::binary_search(below, std::pair(entry.column, entry.row))) continue;
    at_record(body, &entry - entries.data())
        .fail(fmt::format("it lists both ({0}, {1}) and ({1}, {0}), but a symmetric file holds one triangle; if this "
                          "holds both, write 'general' in its first line",
                          entry.row + 1, entry.column + 1));
  }
}

/// There must be room after the entries.
std::span<Entry> append_mirror_images(std::span<Entry> entries) {
  Entry* next = entries.data() + entries.size();
  for (const Entry& entry : entries) {
    if (entry.row != entry.column) *next++ = {entry.column, entry.row, entry.value};
  }
  return {entries.data(), next};
}

}  // namespace

Listing decode_matrix_market(std::string_view text, int threads) {
  LineReader body(text);
  if (!text.contains('\n') && text.ends_with('\r'))
    body.fail("its lines end in a carriage return alone; save it with LF or CRLF");
  const MarketHeader header = read_market_header(body);

  // Each thread reads a run of whole lines, into room for an entry a line.
  constexpr Index bytes_a_line = 16;
  const int parts = Team(threads).parts_for(std::ssize(text) / bytes_a_line);
  const std::vector<LineReader> runs = body.split(parts);
  std::vector<Index> starts(parts + 1);
  Team::run(parts, [&](int part) { starts[part + 1] = runs[part].lines(); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Buffer<Entry> memory((header.is_symmetric ? 2 : 1) * starts.back());
  std::vector<Entry*> ends(parts);
  Team::run(parts, [&](int part) { ends[part] = read_records(runs[part], header, memory.data() + starts[part]); });

  // Blank lines and comments have left gaps.
  Entry* end = memory.data();
  for (int part = 0; part < parts; ++part) {
    Entry* first = memory.data() + starts[part];
    end = end == first ? ends[part] : std::copy(first, ends[part], end);
  }
  std::span<Entry> entries(memory.data(), end);
  if (std::ssize(entries) != header.records) {
    at_record(body, header.records)
        .fail(fmt::format("{}the header announces {} entries, and the file holds {}",
                          std::ssize(entries) < header.records ? "truncated: " : "", header.records, entries.size()));
  }

  if (header.is_array) entries = place_values(entries, header);
  if (header.is_symmetric) {
    require_one_of_each_pair(entries, body);
    entries = append_mirror_images(entries);
  }
  return {header.rows, header.columns, entries, memory};
}

void write_matrix_market(const std::filesystem::path& path, Index rows, std::span<const double> values) {
  fmt::memory_buffer text;
  for (const double value : values) fmt::format_to(fmt::appender(text), FMT_COMPILE("{}\n"), value);
  write_file(path, {fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", rows, std::ssize(values) / rows),
                    {text.data(), text.size()}});
}

}  // namespace multirung::io
