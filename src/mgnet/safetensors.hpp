// The safetensors format, for single precision: the length of a JSON header, the header, and the numbers.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "io/array.hpp"

namespace multirung::mgnet {

/// By name. Each is float32, contiguous and in C order.
using NamedArrays = std::map<std::string, io::Array>;

struct Safetensors {
  NamedArrays arrays;
  std::map<std::string, std::string> metadata;
};

/// Arrays of other types, such as the counters that PyTorch adds to a batch norm, are passed over.
Safetensors decode_safetensors(const io::Bytes& file);

void write_safetensors(const std::filesystem::path& path, const Safetensors& contents);

}  // namespace multirung::mgnet
