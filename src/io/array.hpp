// An array that owns its memory, in whatever layout its file had.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <multirung/block.hpp>
#include <string>
#include <vector>

#include "io/bytes.hpp"

namespace multirung::io {

/// Unlike `Shape`, of any rank: a file may hold one grid for each axis, or several channels a pixel.
using Extents = std::vector<Index>;

/// "(4, 5, 6)"
std::string to_string(const Extents& extents);

/// The product of the extents. Refuses an empty array, and one whose size in bytes could overflow.
Index element_count(const Extents& extents);

/// 0xRRGGBBAA. Every fully transparent colour is 0.
using Colour = std::uint32_t;

constexpr Colour make_colour(unsigned red, unsigned green, unsigned blue, unsigned alpha = 255) {
  return alpha == 0 ? 0 : red << 24 | green << 16 | blue << 8 | alpha;
}

enum class Order { c, fortran };

/// A box within an array.
struct Window {
  static Window all_of(const Extents& extents) { return {Extents(extents.size()), extents}; }

  Extents start;
  Extents extents;
};

/// Which part of an array a reader is to keep, and whose other ranks read the rest. By default it keeps all.
struct Crop {
  [[nodiscard]] Window of(const Extents& extents) const { return choose ? choose(extents) : Window::all_of(extents); }
  /// For an array that has `before` more axes in front, and `after` behind, which stay whole.
  [[nodiscard]] Window of(const Extents& extents, int before, int after) const;

  std::function<Window(const Extents&)> choose{};
  Communicator ranks{};
};

/// A copy in C order of a window of an array, whose elements are `size` bytes long.
Bytes copy_window(const Bytes& array, const Extents& byte_strides, Index size, const Window& window);

Extents strides_of(const Extents& extents, Index size, Order order);

struct Array {
  Array() = default;
  Array(Bytes memory, Type element, Extents shape, Order order = Order::c);
  template <Element T>
  Array(const Buffer<T>& buffer, Extents shape) : Array(buffer.bytes(), type_of<T>(), std::move(shape)) {}

  [[nodiscard]] int rank() const { return static_cast<int>(extents.size()); }

  /// The part at `index` along `axis`, without that axis. It shares this array's memory.
  [[nodiscard]] Array slice(int axis, Index index) const;

  /// Itself, or else a copy of the window.
  [[nodiscard]] Array cropped(const Window& window) const;

  /// A view for the solver, valid while a copy of this array lives. Refuses more than three axes.
  [[nodiscard]] Field field() const;

  /// Not necessarily aligned: a member of an archive starts anywhere.
  Bytes bytes;
  Type type = Type::float64;
  Extents extents;
  Extents byte_strides;
  /// How each value looks, in an image of up to 8 bits a sample.
  std::vector<Colour> palette;
  /// The values themselves are `Colour`s.
  bool holds_colours = false;
};

/// Calls `action(cell, value)` for each cell of a grid in C order. The value has the field's own type.
template <class Action>
void for_each_cell(const Field& field, const Shape& shape, const Action& action) {
  if (field.is_constant()) {
    for (Index cell = 0, count = shape.count(); cell < count; ++cell) action(cell, field.constant());
    return;
  }
  std::array<Index, Shape::max_rank> extent{1, 1, 1};
  std::array<Index, Shape::max_rank> stride{};
  for (int axis = 0, padding = Shape::max_rank - shape.rank(); axis < shape.rank(); ++axis) {
    extent[padding + axis] = shape[axis];
    stride[padding + axis] = field.byte_strides()[axis];
  }
  visit_type(field.type(), [&]<class T>(std::type_identity<T>) {
    const Index length = extent[2];
    const Index step = stride[2];
    for (Index row = 0; row < extent[0] * extent[1]; ++row) {
      const std::byte* start = field.data() + row / extent[1] * stride[0] + row % extent[1] * stride[1];
      for (Index i = 0; i < length; ++i) {
        T value{};
        std::memcpy(&value, start + i * step, sizeof(T));
        action(row * length + i, value);
      }
    }
  });
}

/// A copy of the values in C order, for small arrays.
std::vector<double> to_vector(const Array& array);

}  // namespace multirung::io
