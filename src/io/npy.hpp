// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/array.hpp"

namespace multirung::io {

constexpr std::string_view npy_signature = "\x93NUMPY";

Array decode_npy(const Bytes& file);

/// What comes before the numbers of an array.
std::string npy_header(const Field& values, Order order = Order::c);

/// `values` must be contiguous and in C order.
void write_npy(const std::filesystem::path& path, const Field& values);

}  // namespace multirung::io
