// Files that gzip has compressed.
#pragma once

#include <string_view>

#include "io/bytes.hpp"

namespace multirung::io {

constexpr std::string_view gzip_signature = "\x1F\x8B";

/// The contents of all its members, which are checked against their checksums.
Bytes gunzip(const Bytes& file);

/// The contents of a file, which gzip may have compressed.
Bytes unpacked(const std::filesystem::path& path);

}  // namespace multirung::io
