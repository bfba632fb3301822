// A file of which each rank writes its own cells. It too appears whole or not at all.
#pragma once

#include <filesystem>
#include <variant>

#include "io/part.hpp"

namespace multirung::io {

/// Text, which the first rank writes; or the block of an array of the whole grid, contiguous and in C order.
using Piece = std::variant<std::string_view, Field>;

/// Replaces a file with these pieces, one after another.
void write_pieces(const std::filesystem::path& path, const Part& part, const std::vector<Piece>& pieces);

/// For an array whose pages lie apart. `lay_out(file)` writes all else on the first rank, and returns where they begin.
void write_pages(const std::filesystem::path& path, const Part& part, const Field& values,
                 const std::function<std::vector<Index>(const std::filesystem::path&)>& lay_out);

/// The CRC-32 of some text and then the whole grid's array, from each rank's block of it.
std::uint32_t checksum(std::string_view text, const Field& values, const Part& part);

/// The CRC-32 of some bytes, of which each rank reads a share.
std::uint32_t checksum(const Bytes& bytes, const Communicator& ranks);

}  // namespace multirung::io
