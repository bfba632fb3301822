#include <algorithm>
#include <cstring>
#include <functional>
#include <multirung/field.hpp>
#include <numeric>
#include <stdexcept>

namespace multirung {
namespace {

Shape c_order_strides(const Shape& shape, Type type) {
  Shape strides = shape;
  Index stride = size_of(type);
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, shape[axis], &stride)) {
      throw std::invalid_argument("no array can have the shape " + to_string(shape));
    }
  }
  return strides;
}

}  // namespace

Shape::Shape(std::span<const Index> entries) : rank_(static_cast<int>(entries.size())) {
  if (entries.size() > max_rank) {
    throw std::invalid_argument("a grid has 1, 2 or 3 axes, not " + std::to_string(entries.size()));
  }
  std::ranges::copy(entries, entries_.begin());
}

Index Shape::count() const { return std::accumulate(begin(), end(), Index{1}, std::multiplies{}); }

std::string to_string(const Shape& shape) {
  std::string text = "(";
  for (const Index entry : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(entry);
  return text + ")";
}

double as_stored(double value, Type type) {
  if (type != Type::float32) return value;
  const volatile float rounded = static_cast<float>(value);  // g++ 12 drops the rounding when it vectorises a pair.
  return rounded;
}

Field::Field(const void* data, Type type, const Shape& shape)
    : Field(data, type, shape, c_order_strides(shape, type)) {}

Field::Field(const void* data, Type type, const Shape& shape, const Shape& byte_strides)
    : data_(static_cast<const std::byte*>(data)), type_(type), shape_(shape), strides_(byte_strides) {
  if (byte_strides.rank() != shape.rank()) throw std::invalid_argument("an array needs one stride for each axis");
  if (data == nullptr && std::ranges::find(shape, 0) == shape.end()) {
    throw std::invalid_argument("an array's data pointer is null");
  }
  if (data == nullptr || !is_constant()) return;
  constant_ = visit_type(type, [&]<class T>(std::type_identity<T>) {
    T value;
    std::memcpy(&value, data, sizeof value);
    return static_cast<double>(value);
  });
}

}  // namespace multirung
