#include "io/dtype.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

struct KnownDtype {
  std::string_view name;
  char kind;
  Index size;
  /// What it is held as in memory.
  Type type;
};

constexpr std::array<KnownDtype, 13> known_dtypes{{
    {"bool", 'b', 1, Type::boolean},
    {"int8", 'i', 1, Type::int8},
    {"uint8", 'u', 1, Type::uint8},
    {"int16", 'i', 2, Type::int16},
    {"uint16", 'u', 2, Type::uint16},
    {"int32", 'i', 4, Type::int32},
    {"uint32", 'u', 4, Type::uint32},
    {"int64", 'i', 8, Type::int64},
    {"uint64", 'u', 8, Type::uint64},
    {"float32", 'f', 4, Type::float32},
    {"float64", 'f', 8, Type::float64},
    {"float16", 'f', 2, Type::float32},
    {"longdouble", 'f', sizeof(long double), Type::float64},
}};

[[noreturn]] void refuse_dtype(std::string_view text) {
  refuse("the dtype '{}' is none of bool, int8 to int64, uint8 to uint64 and float16 to float64", text);
}

Type held_as(const Dtype& dtype) {
  for (const KnownDtype& known : known_dtypes) {
    if (known.kind == dtype.kind && known.size == dtype.size) return known.type;
  }
  refuse_dtype(to_string(dtype));
}

template <class From, class Convert>
Bytes converted(const Bytes& bytes, const Convert& convert) {
  const std::byte* next = bytes.data();
  const Buffer<std::invoke_result_t<Convert, From>> result(bytes.size() / Index{sizeof(From)});
  for (auto& element : result.span()) {
    From stored{};
    std::memcpy(&stored, next, sizeof(From));
    element = convert(stored);
    next += sizeof(From);
  }
  return result.bytes();
}

template <std::size_t Size>
Bytes reversed(const Bytes& bytes) {
  return converted<std::array<std::byte, Size>>(bytes, [](auto word) {
    std::ranges::reverse(word);
    return word;
  });
}

Bytes in_native_order(const Bytes& bytes, const Dtype& dtype) {
  switch (dtype.byte_order == std::endian::native ? 1 : dtype.size) {
    case 1: return bytes;
    case 2: return reversed<2>(bytes);
    case 4: return reversed<4>(bytes);
    case 8: return reversed<8>(bytes);
    default: return reversed<sizeof(long double)>(bytes);
  }
}

/// IEEE binary16: a sign, 5 bits of exponent with bias 15, and 10 of fraction.
float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const int significand = exponent == 0 ? fraction : 1024 + fraction;
  float magnitude = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  return bits >> 15 == 0 ? magnitude : -magnitude;
}

Bytes viewable(const Bytes& bytes, const Dtype& dtype) {
  if (dtype.kind == 'f' && dtype.size == 2) return converted<std::uint16_t>(bytes, from_half);
  if (dtype.size > Index{sizeof(double)}) {
    return converted<long double>(bytes, [](long double value) { return static_cast<double>(value); });
  }
  // NumPy saves the bytes that it holds, and Pillow hands it masks in which true is 255.
  if (dtype.kind == 'b' &&
      std::accumulate(bytes.data(), bytes.data() + bytes.size(), std::byte{0}, std::bit_or<>()) > std::byte{1}) {
    return converted<std::uint8_t>(bytes, [](std::uint8_t value) { return value != 0; });
  }
  return bytes;
}

}  // namespace

Dtype dtype_of(Type type) {
  const auto* known =
      std::ranges::find_if(known_dtypes, [type](const KnownDtype& candidate) { return candidate.type == type; });
  return {known->kind, known->size};
}

Dtype parse_dtype(std::string_view text) {
  for (const KnownDtype& known : known_dtypes) {
    const std::string name(known.name);
    const std::string code = known.kind + std::to_string(known.size);
    const Dtype little{known.kind, known.size, std::endian::little};
    if (text == '<' + code || text == '|' + code || text == code || text == name || text == name + "le") return little;
    if (text == '>' + code || text == name + "be") return {known.kind, known.size, std::endian::big};
  }
  if (text == "|O") refuse("it holds pickled Python objects, such as None or a ragged list, and not numbers");
  refuse_dtype(text);
}

std::string to_string(const Dtype& dtype) {
  return fmt::format("{}{}{}", dtype.byte_order == std::endian::big ? '>' : '<', dtype.kind, dtype.size);
}

Array decode_numbers(const Bytes& bytes, const Dtype& dtype, const Extents& extents, Order order, const Crop& crop) {
  const Type type = held_as(dtype);
  const Index needed = element_count(extents) * dtype.size;
  if (needed != bytes.size()) {
    refuse("the shape {} of {}-byte numbers needs {} bytes, but there are {}: {}the shape or dtype is wrong",
           to_string(extents), dtype.size, needed, bytes.size(), needed > bytes.size() ? "it is truncated, or " : "");
  }
  Window window = crop.of(extents);
  if (window.extents == extents) return {viewable(in_native_order(bytes, dtype), dtype), type, extents, order};
  const Extents kept = window.extents;
  Extents strides = strides_of(extents, dtype.size, order);
  // So that the file is read from front to back.
  for (Extents* list : {&strides, &window.start, &window.extents}) {
    if (order == Order::fortran) std::ranges::reverse(*list);
  }
  return {viewable(in_native_order(copy_window(bytes, strides, dtype.size, window), dtype), dtype), type, kept, order};
}

}  // namespace multirung::io
