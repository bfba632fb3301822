#include "cli/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

namespace multirung::cli {
namespace {

using Line = std::vector<std::string>;

/// Entry (a, b) of a matrix is named key_ab. Other lists and objects have no place in a table.
Json cells_of(const Json& row) {
  Json cells = Json::object();
  for (const auto& [key, value] : row.items()) {
    if (value.is_primitive()) cells[key] = value;
    if (!value.is_array() || value.empty() || !value[0].is_array()) continue;
    for (std::size_t a = 0; a < value.size(); ++a) {
      for (std::size_t b = 0; b < value.size(); ++b) cells[fmt::format("{}_{}{}", key, a, b)] = value[a][b];
    }
  }
  return cells;
}

/// The header, and a line for each row. Any column of errors comes last.
std::vector<Line> lines_of(const Json& rows, std::string (*format)(std::string_view column, const Json& cell)) {
  std::vector<Json> cells(rows.size());
  std::ranges::transform(rows, cells.begin(), cells_of);
  Line header;
  for (const Json& row : cells) {
    for (const auto& [key, cell] : row.items()) {
      if (!std::ranges::contains(header, key)) header.push_back(key);
    }
  }
  std::ranges::stable_partition(header, [](const std::string& key) { return key != "error"; });
  std::vector<Line> lines{header};
  for (const Json& row : cells) {
    Line& line = lines.emplace_back();
    for (const std::string& key : header) line.push_back(row.contains(key) ? format(key, row[key]) : "");
  }
  return lines;
}

std::string for_people(std::string_view column, const Json& cell) {
  if (cell.is_string()) return cell.get<std::string>();
  if (cell.is_boolean()) return cell.get<bool>() ? "yes" : "no";
  const bool is_rough = column == "flux_mismatch" || column == "error_estimate" || column == "seconds";
  return fmt::format("{:.{}g}", cell.get<double>(), is_rough ? 3 : 7);
}

/// A spreadsheet takes "=a.tif" for a formula, and the folders "007" and "mar1" for a number and a date. Every string
/// here starts with a path, so a leading "./" keeps it text, and still true.
bool stays_text(const std::string& text) {
  if (text.starts_with('/') || text.starts_with("./") || text.starts_with("../")) return true;
  return std::isalpha(static_cast<unsigned char>(text[0])) != 0 && text.find_first_of(".:") != std::string::npos;
}

std::string for_csv(std::string_view /*column*/, const Json& cell) {
  if (cell.is_number_float()) return fmt::format("{}", cell.get<double>());
  if (!cell.is_string()) return cell.dump();
  const auto text = cell.get<std::string>();
  std::string quoted = stays_text(text) ? "\"" : "\"./";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::vector<Line> transposed(const std::vector<Line>& lines) {
  std::vector<Line> columns(lines[0].size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) columns[i].push_back(line[i]);
  }
  return columns;
}

}  // namespace

std::string to_text_table(const Json& rows) {
  Json results = Json::array();
  std::ranges::copy_if(rows, std::back_inserter(results), [](const Json& row) { return !row.contains("error"); });
  if (results.empty()) return "";
  std::vector<Line> lines = lines_of(results, for_people);
  if (results.size() == 1) lines = transposed(lines);
  std::vector<std::size_t> widths(lines[0].size());
  for (const Line& line : lines) {
    for (std::size_t i = 0; i + 1 < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size() + 2);
  }
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) text += fmt::format("{:<{}}", line[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string to_csv(const Json& rows) {
  std::string text;
  for (const Line& line : lines_of(rows, for_csv)) text += fmt::format("{}\n", fmt::join(line, ","));
  return text;
}

}  // namespace multirung::cli
