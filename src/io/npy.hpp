// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <filesystem>
#include <string_view>

#include "io/part.hpp"

namespace multirung::io {

constexpr std::string_view npy_signature = "\x93NUMPY";

Array decode_npy(const Bytes& file, const Crop& crop = {});

/// What comes before the numbers of an array.
std::string npy_header(const Field& values, Order order = Order::c);

/// `values` must be contiguous and in C order.
void write_npy(const std::filesystem::path& path, const Field& values, const Part& part);

inline void write_npy(const std::filesystem::path& path, const Field& values) {
  write_npy(path, values, Part::all_of(values.shape()));
}

}  // namespace multirung::io
