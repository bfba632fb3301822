#include "io/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/refuse.hpp"

namespace multirung::io {

std::string to_string(const Extents& extents) { return fmt::format("({})", fmt::join(extents, ", ")); }

Index element_count(const Extents& extents) {
  constexpr Index limit = Index{1} << 58;
  Index count = 1;
  for (const Index extent : extents) {
    if (extent <= 0) refuse("the shape {} has no cells", to_string(extents));
    if (extent > limit / count) refuse("the shape {} is too large for any machine", to_string(extents));
    count *= extent;
  }
  return count;
}

Array::Array(Bytes memory, Type element, Extents shape, Order order)
    : bytes(std::move(memory)), type(element), extents(std::move(shape)), byte_strides(extents.size()) {
  Index stride = size_of(type);
  for (int step = 0; step < rank(); ++step) {
    const int axis = order == Order::c ? rank() - 1 - step : step;
    byte_strides[axis] = stride;
    stride *= extents[axis];
  }
}

Array Array::slice(int axis, Index index) const {
  Array part = *this;
  part.bytes = bytes.from(index * byte_strides[axis]);
  part.extents.erase(part.extents.begin() + axis);
  part.byte_strides.erase(part.byte_strides.begin() + axis);
  return part;
}

Field Array::field() const {
  if (rank() > Shape::max_rank) refuse("the shape {} has more than three axes", to_string(extents));
  return {bytes.data(), type, Shape(extents), Shape(byte_strides)};
}

std::vector<double> to_vector(const Array& array) {
  const Field field = array.field();
  if (field.is_constant()) return {field.constant()};
  std::vector<double> values(field.shape().count());
  for_each_cell(field, field.shape(), [&](Index cell, auto value) { values[cell] = static_cast<double>(value); });
  return values;
}

}  // namespace multirung::io
