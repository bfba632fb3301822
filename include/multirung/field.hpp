// Shapes, and views of the caller's arrays.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>

namespace multirung {

using Index = std::ptrdiff_t;

/// One integer for each of up to three axes, in array order: extents, strides or a cell's place.
class Shape {
 public:
  static constexpr int max_rank = 3;

  Shape() = default;
  Shape(std::initializer_list<Index> entries) : Shape(std::span(entries.begin(), entries.size())) {}
  /// Throws std::invalid_argument if there are more than three entries.
  explicit Shape(std::span<const Index> entries);

  [[nodiscard]] int rank() const { return rank_; }
  /// The product of the entries.
  [[nodiscard]] Index count() const;
  Index operator[](int axis) const { return entries_[axis]; }
  Index& operator[](int axis) { return entries_[axis]; }
  [[nodiscard]] const Index* begin() const { return entries_.data(); }
  [[nodiscard]] const Index* end() const { return entries_.data() + rank_; }
  bool operator==(const Shape&) const = default;

 private:
  std::array<Index, max_rank> entries_{};
  int rank_ = 0;
};

/// "(4, 5, 6)"
std::string to_string(const Shape& shape);

/// The type of an array's elements, which are in the machine's byte order.
enum class Type { boolean, int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

/// Calls `visitor(std::type_identity<T>{})` with the C++ type T that `type` stands for.
template <class Visitor>
constexpr decltype(auto) visit_type(Type type, const Visitor& visitor) {
  switch (type) {
    case Type::boolean: return visitor(std::type_identity<bool>{});
    case Type::int8: return visitor(std::type_identity<std::int8_t>{});
    case Type::uint8: return visitor(std::type_identity<std::uint8_t>{});
    case Type::int16: return visitor(std::type_identity<std::int16_t>{});
    case Type::uint16: return visitor(std::type_identity<std::uint16_t>{});
    case Type::int32: return visitor(std::type_identity<std::int32_t>{});
    case Type::uint32: return visitor(std::type_identity<std::uint32_t>{});
    case Type::int64: return visitor(std::type_identity<std::int64_t>{});
    case Type::uint64: return visitor(std::type_identity<std::uint64_t>{});
    case Type::float32: return visitor(std::type_identity<float>{});
    case Type::float64: break;
  }
  return visitor(std::type_identity<double>{});
}

constexpr Index size_of(Type type) {
  return visit_type(type, []<class T>(std::type_identity<T>) { return Index{sizeof(T)}; });
}

/// A number as it would lie in an array of a floating-point type, so that 0.1 finds the float32 nearest to it.
double as_stored(double value, Type type);

template <class T>
concept Element = std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double);

template <Element T>
constexpr Type type_of() {
  constexpr bool sign = std::is_signed_v<T>;
  if (std::is_same_v<T, bool>) return Type::boolean;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::float32 : Type::float64;
  if (sizeof(T) == 1) return sign ? Type::int8 : Type::uint8;
  if (sizeof(T) == 2) return sign ? Type::int16 : Type::uint16;
  if (sizeof(T) == 4) return sign ? Type::int32 : Type::uint32;
  return sign ? Type::int64 : Type::uint64;
}

/// A constant, or a read-only view of an array that the caller keeps alive during the call it is passed to.
class Field {
 public:
  /// The same value everywhere.
  Field(double constant = 0) : constant_(constant) {}

  /// A contiguous array in C order.
  template <Element T>
  Field(const T* data, const Shape& shape) : Field(data, type_of<T>(), shape) {}
  Field(const void* data, Type type, const Shape& shape);

  /// An array in any layout. Strides count bytes, and may be zero or negative. An empty shape makes a constant.
  Field(const void* data, Type type, const Shape& shape, const Shape& byte_strides);

  [[nodiscard]] bool is_constant() const { return shape_.rank() == 0; }
  [[nodiscard]] double constant() const { return constant_; }
  [[nodiscard]] const std::byte* data() const { return data_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Shape& byte_strides() const { return strides_; }

 private:
  double constant_ = 0;
  const std::byte* data_ = nullptr;
  Type type_ = Type::float64;
  Shape shape_;
  Shape strides_;
};

}  // namespace multirung
