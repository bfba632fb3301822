// Typed access to a TOML file, where every refusal names the file, the line and the key.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <multirung/field.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/refuse.hpp"

namespace multirung::io {

/// A value in a TOML file: a table, a list, a number, a string or a boolean.
class Setting {
 public:
  /// The top table of a file.
  static Setting read_file(const std::filesystem::path& path);

  [[nodiscard]] bool is_table() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_text() const;

  [[nodiscard]] double number() const;
  /// A whole number that is at least 0.
  [[nodiscard]] int count() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::string text() const;
  /// A string, taken from the folder of the file.
  [[nodiscard]] std::filesystem::path path() const;
  /// The entries of a list, which must not be empty. Any other value is a list of itself.
  [[nodiscard]] std::vector<Setting> list() const;

  /// The entries of a table, in the file's order.
  [[nodiscard]] std::vector<Setting> entries() const;
  [[nodiscard]] std::optional<Setting> find(std::string_view key) const;
  [[nodiscard]] Setting at(std::string_view key) const;
  /// Refuses a table with any other key.
  void allow_keys(std::initializer_list<std::string_view> keys) const;

  /// Its own key in its table.
  [[nodiscard]] const std::string& key() const { return key_; }
  /// "problem.toml, line 7: solver.tol"
  [[nodiscard]] std::string place() const;
  [[noreturn]] void reject(std::string_view cause) const { refuse("{}: {}", place(), cause); }

 private:
  /// Keeps toml++, which is slow to compile, in one source file.
  struct Node;
  Setting(std::shared_ptr<const Node> node, std::string key) : node_(std::move(node)), key_(std::move(key)) {}

  std::shared_ptr<const Node> node_;
  std::string key_;
};

}  // namespace multirung::io
