// A caller's field of any type and layout, read along the library's axes.
#pragma once

#include <cstdint>

#include "backend/cells.hpp"

namespace multirung {

class FieldRows {
 public:
  FieldRows() = default;
  FieldRows(const Field& field, const Triple& byte_strides)
      : data_(field.is_constant() ? nullptr : field.data()),
        constant_(field.constant()),
        type_(field.type()),
        is_constant_(field.is_constant()),
        strides_(byte_strides) {}

  /// The values of a segment: in the caller's array if it holds them as they are wanted, else in the room.
  [[nodiscard]] MULTIRUNG_APART const double* read(const Segment& cells) const {
    if (is_constant_ || strides_[2] == 0) return fill_values(cells.room, cells.count, at(cells.first));
    const std::byte* from = address(cells.first);
    const bool aligned = reinterpret_cast<std::uintptr_t>(from) % alignof(double) == 0;
    if (type_ == Type::float64 && strides_[2] == sizeof(double) && aligned)
      return reinterpret_cast<const double*>(from);
    convert(cells, cells.room, [](auto value) { return static_cast<double>(value); });
    return cells.room;
  }

  /// Likewise. What is no byte becomes 255.
  [[nodiscard]] MULTIRUNG_APART const std::uint8_t* bytes(const Segment& cells, std::uint8_t* room) const {
    if (is_constant_) return fill_values(room, cells.count, to_byte(constant_));
    if (type_ == Type::uint8 && strides_[2] == 1) return reinterpret_cast<const std::uint8_t*>(address(cells.first));
    convert(cells, room, [](auto value) { return to_byte(value); });
    return room;
  }

  [[nodiscard]] MULTIRUNG_APART double at(const Triple& cell) const {
    double value = constant_;
    if (!is_constant_) with_type([&](auto type) { value = static_cast<double>(element(type, address(cell))); });
    return value;
  }

  /// For prefetching only: the row need not exist, nor hold doubles.
  [[nodiscard]] MULTIRUNG_ANYWHERE const double* row_address(Index k, Index j) const {
    return reinterpret_cast<const double*>(address({k, j, 0}));
  }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool is_constant() const { return is_constant_; }

 private:
  template <class T>
  static constexpr Type type_for = type_of<T>();

  [[nodiscard]] MULTIRUNG_ANYWHERE const std::byte* address(const Triple& cell) const {
    return data_ + offset(cell, strides_);
  }

  template <class... Types, class Visit>
  MULTIRUNG_KERNEL void with_one_of(const Visit& visit) const {
    ((type_ == type_for<Types> ? visit(Types{}) : void()), ...);
  }

  /// Calls `visit` with a value of the elements' type.
  template <class Visit>
  MULTIRUNG_KERNEL void with_type(const Visit& visit) const {
    with_one_of<double, float, bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                std::uint32_t, std::int64_t, std::uint64_t>(visit);
  }

  /// On the host it need not be aligned.
  template <class T>
  MULTIRUNG_KERNEL static T element(T value, const std::byte* from) {
#ifdef __CUDA_ARCH__
    value = *reinterpret_cast<const T*>(from);
#else
    std::memcpy(&value, from, sizeof value);
#endif
    return value;
  }

  /// A boolean is read as its byte, since the caller's may be any value.
  MULTIRUNG_KERNEL static std::uint8_t element(bool, const std::byte* from) { return *from != std::byte{} ? 1 : 0; }

  MULTIRUNG_KERNEL static std::uint8_t to_byte(std::uint8_t value) { return value; }

  template <class T>
  MULTIRUNG_KERNEL static std::uint8_t to_byte(T value) {
    const std::uint8_t byte = value > 0 && static_cast<double>(value) <= 255 ? static_cast<std::uint8_t>(value) : 0;
    return static_cast<double>(byte) == static_cast<double>(value) ? byte : 255;
  }

  template <class Out, class Convert>
  MULTIRUNG_KERNEL void convert(const Segment& cells, Out* to, Convert to_out) const {
    with_type([&, from = address(cells.first), count = cells.count, stride = strides_[2]](auto type) {
      const auto copy = [=](Index x, Index step) { to[x] = to_out(element(type, from + x * step)); };
#ifdef __CUDA_ARCH__
#pragma unroll 1
#else
      if (stride == sizeof type) {
        for (Index x = 0; x < count; ++x) copy(x, sizeof type);  // This copy is vectorised.
        return;
      }
#endif
      for (Index x = 0; x < count; ++x) copy(x, stride);
    });
  }

  const std::byte* data_ = nullptr;
  double constant_ = 0;
  Type type_ = Type::float64;
  bool is_constant_ = true;
  Triple strides_{};
};

}  // namespace multirung
