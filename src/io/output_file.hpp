// Files appear whole or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <multirung/field.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace multirung::io {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Refuses a path that `replace_file` could not write, or that is one of `inputs`, before the work is done.
void check_writable(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs = {});

/// Likewise a file that is there and is not of this kind, so that "-o *.csv" costs nobody their data.
void check_replaceable(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
                       std::string_view kind, const std::function<bool(std::string_view)>& is_of_kind);

/// Has `write` fill a temporary file beside `path`, which then takes its name. One thread at a time may call it.
void replace_file(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& write);

/// While it lives, `remove_unfinished_file` removes this one.
class UnfinishedFile {
 public:
  explicit UnfinishedFile(const std::filesystem::path& path);
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;
  ~UnfinishedFile();

 private:
  const char* earlier_;
};

/// Removes the temporary file that is being written, if there is one. A signal handler may call it.
void remove_unfinished_file() noexcept;

/// Replaces a file with these parts, one after another.
void write_file(const std::filesystem::path& path, const std::vector<std::string_view>& parts);

/// The bytes of a contiguous array, as a part for `write_file`.
std::string_view contents_of(const Field& values);

}  // namespace multirung::io
