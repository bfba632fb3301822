#include "cli/slides_table.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace multirung::cli {
namespace {

std::string slides_figure(double value, int digits) {
  return std::isnan(value) ? "" : std::isinf(value) ? ">1e6" : fmt::format("{:.{}g}", value, digits);
}

std::string to_markdown(const slides::Table& table) {
  std::vector<std::vector<std::string>> lines{{table.variable}, {"---"}};
  for (const double column : table.columns) {
    lines[0].push_back(fmt::format("{:g}", column));
    lines[1].emplace_back("--:");
  }
  for (const slides::Row& row : table.rows) {
    lines.push_back({row.is_quoted ? "slides: " + row.name : row.name});
    for (const double value : row.values) lines.back().push_back(slides_figure(value, row.digits));
  }
  std::vector<std::size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths[i] = std::max(widths[i], line[i].size());
  }
  std::string text;
  for (const auto& line : lines) {
    text += fmt::format("| {:<{}} |", line[0], widths[0]);
    for (std::size_t i = 1; i < line.size(); ++i) text += fmt::format(" {:>{}} |", line[i], widths[i]);
    text += '\n';
  }
  return text;
}

}  // namespace

void report_slides_table(std::string_view name, const slides::Table& table, Console& console) {
  console.say(fmt::format("Table {}: {}\n\n{}\n{}\n\n", name, table.caption, to_markdown(table), table.errata));
  Json& json = console.json()["slides"][std::string(name)] = {{"caption", table.caption}, {"variable", table.variable},
                                                              {"columns", table.columns}, {"measured", Json::object()},
                                                              {"quoted", Json::object()}, {"errata", table.errata}};
  for (const slides::Row& row : table.rows) json[row.is_quoted ? "quoted" : "measured"][row.name] = row.values;
}

}  // namespace multirung::cli
