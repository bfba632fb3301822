#include "io/setting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "io/bytes.hpp"

namespace multirung::io {

struct Setting::Node {
  /// Shares ownership of the whole document.
  std::shared_ptr<const toml::node> value;
  std::filesystem::path file;
  /// The keys from the top, joined by dots.
  std::string trail;

  [[nodiscard]] std::shared_ptr<const Node> child(const toml::node& inner, std::string inner_trail) const {
    return std::make_shared<const Node>(Node{{value, &inner}, file, std::move(inner_trail)});
  }
};

Setting Setting::read_file(const std::filesystem::path& path) {
  const Bytes file = within(path.string(), [&] { return map_file(path); });
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(file.text()));
    return {std::make_shared<const Node>(Node{document, path, ""}), ""};
  } catch (const toml::parse_error& error) {
    const bool is_escape = error.description().contains("escape sequence");
    refuse("{}, line {}, column {}: {}{}", path.string(), error.source().begin.line, error.source().begin.column,
           error.description(), is_escape ? "; in a path, separate folders with /" : "");
  }
}

bool Setting::is_table() const { return node_->value->is_table(); }
bool Setting::is_number() const { return node_->value->is_number(); }
bool Setting::is_text() const { return node_->value->is_string(); }

double Setting::number() const {
  if (const auto* integer = node_->value->as_integer()) return static_cast<double>(integer->get());
  if (const auto* real = node_->value->as_floating_point()) return real->get();
  reject(is_text() ? "expected a number, without quotes" : "expected a number");
}

int Setting::count() const {
  const double value = number();
  if (value != std::floor(value) || value < 0 || value > std::numeric_limits<int>::max()) {
    reject(fmt::format("expected a whole number from 0 to {}", std::numeric_limits<int>::max()));
  }
  return static_cast<int>(value);
}

bool Setting::boolean() const {
  if (const auto* flag = node_->value->as_boolean()) return flag->get();
  reject("expected true or false");
}

std::string Setting::text() const {
  if (const auto* string = node_->value->as_string()) return string->get();
  reject("expected a string in quotes");
}

std::filesystem::path Setting::path() const {
  const std::string name = text();
  if (name.empty()) reject("the path is empty");
  if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
    reject("the path holds a control character; separate folders with / and not with \\");
  }
  return node_->file.parent_path() / name;
}

std::vector<Setting> Setting::list() const {
  const toml::array* array = node_->value->as_array();
  if (array == nullptr) return {*this};
  if (array->empty()) reject("the list is empty");
  std::vector<Setting> items;
  for (const toml::node& item : *array) items.push_back({node_->child(item, node_->trail), key_});
  return items;
}

std::vector<Setting> Setting::entries() const {
  if (!is_table()) reject("expected a table");
  std::vector<Setting> items;
  for (const auto& [name, value] : *node_->value->as_table()) {
    const std::string key(name.str());
    items.push_back({node_->child(value, node_->trail.empty() ? key : node_->trail + '.' + key), key});
  }
  std::ranges::sort(items, [](const Setting& a, const Setting& b) {
    return a.node_->value->source().begin < b.node_->value->source().begin;
  });
  return items;
}

std::optional<Setting> Setting::find(std::string_view key) const {
  for (const Setting& entry : entries()) {
    if (entry.key() == key) return entry;
  }
  return std::nullopt;
}

Setting Setting::at(std::string_view key) const {
  if (const std::optional<Setting> entry = find(key)) return *entry;
  reject(fmt::format("'{}' is missing", key));
}

void Setting::allow_keys(std::initializer_list<std::string_view> keys) const {
  for (const Setting& entry : entries()) {
    if (!std::ranges::contains(keys, entry.key())) {
      entry.reject(fmt::format("unknown key; the keys here are {}", fmt::join(keys, ", ")));
    }
  }
}

std::string Setting::place() const {
  if (node_->trail.empty()) return node_->file.string();
  return fmt::format("{}, line {}: {}", node_->file.string(), node_->value->source().begin.line, node_->trail);
}

}  // namespace multirung::io
