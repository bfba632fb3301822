#include "io/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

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

Window Crop::of(const Extents& extents, int before, int after) const {
  const Window inner = of(Extents(extents.begin() + before, extents.end() - after));
  Window window = Window::all_of(extents);
  std::ranges::copy(inner.start, window.start.begin() + before);
  std::ranges::copy(inner.extents, window.extents.begin() + before);
  return window;
}

Bytes copy_window(const Bytes& array, const Extents& byte_strides, Index size, const Window& window) {
  const Buffer<std::byte> copy(std::reduce(window.extents.begin(), window.extents.end(), size, std::multiplies()));
  // The last axes make one run as far as they are contiguous.
  std::size_t outer = byte_strides.size();
  while (outer > 0 && byte_strides[outer - 1] == size) size *= window.extents[--outer];
  const Index first = std::inner_product(window.start.begin(), window.start.end(), byte_strides.begin(), Index{0});
  // The system maps far more of a file than is touched, and all of that would count as this process's memory.
  constexpr Index most_mapped = Index{4} << 20;
  Index kept_from = 0;
  for (Index run = 0; run * size < std::ssize(copy.span()); ++run) {
    Index from = first;
    Index rest = run;
    for (std::size_t axis = outer; axis-- > 0; rest /= window.extents[axis])
      from += rest % window.extents[axis] * byte_strides[axis];
    std::memcpy(copy.data() + run * size, array.data() + from, size);
    if (from - kept_from < most_mapped) continue;
    array.slice(kept_from, from - kept_from).put_away();
    kept_from = from;
  }
  array.put_away();
  return copy.bytes();
}

Extents strides_of(const Extents& extents, Index size, Order order) {
  Extents strides(extents.size());
  for (std::size_t step = 0; step < extents.size(); ++step) {
    const std::size_t axis = order == Order::c ? extents.size() - 1 - step : step;
    strides[axis] = size;
    size *= extents[axis];
  }
  return strides;
}

Array::Array(Bytes memory, Type element, Extents shape, Order order)
    : bytes(std::move(memory)),
      type(element),
      extents(std::move(shape)),
      byte_strides(strides_of(extents, size_of(type), order)) {}

Array Array::cropped(const Window& window) const {
  if (window.extents == extents) return *this;
  Array part = *this;
  part.bytes = copy_window(bytes, byte_strides, size_of(type), window);
  part.extents = window.extents;
  part.byte_strides = strides_of(window.extents, size_of(type), Order::c);
  return part;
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
