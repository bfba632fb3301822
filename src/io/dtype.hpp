// How a file spells its numbers.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "io/array.hpp"

namespace multirung::io {

struct Dtype {
  /// NumPy's letter: 'b' boolean, 'i' signed, 'u' unsigned, 'f' floating point.
  char kind = 'u';
  Index size = 1;
  std::endian byte_order = std::endian::native;

  bool operator==(const Dtype&) const = default;
};

Dtype dtype_of(Type type);

/// From NumPy's code ("<f8", ">u2"), or a name ("uint16") that may end in "le", the default, or "be".
Dtype parse_dtype(std::string_view text);

/// NumPy's code.
std::string to_string(const Dtype& dtype);

/// Views `bytes` as an array, and refuses them if there are too few or too many. It copies only a cropped part, and
/// numbers that a `Field` cannot view: those in the other byte order, half and extended precision, and booleans other
/// than 0 and 1.
Array decode_numbers(const Bytes& bytes, const Dtype& dtype, const Extents& extents, Order order = Order::c,
                     const Crop& crop = {});

}  // namespace multirung::io
