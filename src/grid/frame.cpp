#include "grid/frame.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

namespace multirung {
namespace {

/// The cells that a row takes up, for each cell that it holds.
double padding_factor(Index cells) {
  return static_cast<double>(2 * Layout::half_row(cells) + vector_width) / static_cast<double>(cells);
}

/// A boolean is read as its byte, since the caller's may be any value.
template <class T>
auto read(const std::byte* from) {
  std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> value;
  std::memcpy(&value, from, sizeof value);
  if constexpr (std::is_same_v<T, bool>) value = value != 0;
  return value;
}

template <class Out, class Convert>
void convert_row(Type type, const std::byte* from, Index stride, Index count, Out* to, Convert convert) {
  visit_type(type, [&]<class T>(std::type_identity<T>) {
    const auto copy = [=](auto step) {
      for (Index x = 0; x < count; ++x) to[x] = convert(read<T>(from + x * step));
    };
    if (stride == sizeof(T)) return copy(std::integral_constant<Index, sizeof(T)>{});  // This copy is vectorised.
    copy(stride);
  });
}

/// What is no byte becomes 255.
constexpr auto to_byte = [](auto value) -> std::uint8_t {
  const auto byte = value >= 0 && static_cast<double>(value) <= 255 ? static_cast<std::uint8_t>(value) : 255;
  return static_cast<double>(byte) == static_cast<double>(value) ? byte : 255;
};

}  // namespace

const std::byte* FieldRows::address(const Triple& cell) const { return field_.data() + offset(cell, strides_); }

const double* FieldRows::row(Index k, Index j, Index count, double* room) const {
  if (field_.is_constant()) return std::fill_n(room, count, field_.constant()) - count;
  const std::byte* from = address({k, j, 0});
  const bool aligned = reinterpret_cast<std::uintptr_t>(from) % alignof(double) == 0;
  if (field_.type() == Type::float64 && strides_[2] == sizeof(double) && aligned) {
    return reinterpret_cast<const double*>(from);
  }
  if (strides_[2] == 0) return std::fill_n(room, count, at({k, j, 0})) - count;
  convert_row(field_.type(), from, strides_[2], count, room, [](auto value) { return static_cast<double>(value); });
  return room;
}

const std::uint8_t* FieldRows::bytes(Index k, Index j, Index count, std::uint8_t* room) const {
  if (field_.is_constant()) return std::fill_n(room, count, to_byte(field_.constant())) - count;
  const std::byte* from = address({k, j, 0});
  if (field_.type() == Type::uint8 && strides_[2] == 1) return reinterpret_cast<const std::uint8_t*>(from);
  convert_row(field_.type(), from, strides_[2], count, room, [](auto value) -> std::uint8_t {
    if constexpr (std::is_same_v<decltype(value), std::uint8_t>) {
      return value;
    } else {
      return to_byte(value);
    }
  });
  return room;
}

double FieldRows::at(const Triple& cell) const {
  if (field_.is_constant()) return field_.constant();
  return visit_type(field_.type(),
                    [&]<class T>(std::type_identity<T>) { return static_cast<double>(read<T>(address(cell))); });
}

Frame::Frame(const Shape& shape) : shape_(shape) {
  if (shape.rank() == 0 || *std::min_element(shape.begin(), shape.end()) < 1) {
    throw std::invalid_argument("shape is " + to_string(shape) + "; every axis needs at least one cell");
  }
  // Rows run along the last axis, as in the answer, unless another would waste far less.
  std::vector<int> axes(shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  const auto shorter = [&](int a, int b) { return shape[a] < shape[b]; };
  const int longest = *std::max_element(axes.begin(), axes.end(), shorter);
  int along = shape.rank() - 1;
  while (along > longest && shape[along] == 1) --along;
  if (padding_factor(shape[along]) > 1.6 * padding_factor(shape[longest])) along = longest;
  std::erase(axes, along);
  if (axes.size() == 2 && shape[axes[1]] >= 2 * shape[axes[0]]) std::swap(axes[0], axes[1]);
  std::copy(axes.begin(), axes.end(), array_axis_.begin());
  array_axis_[2] = along;
  extents_ = from_array_order(shape, 1);
}

Triple Frame::from_array_order(const Shape& entries, Index otherwise) const {
  Triple result{};
  for (int axis = 0; axis < 3; ++axis)
    result[axis] = array_axis_[axis] == absent ? otherwise : entries[array_axis_[axis]];
  return result;
}

Shape Frame::to_array_order(const Triple& entries) const {
  Shape result = shape_;
  for (int axis = 0; axis < 3; ++axis) {
    if (array_axis_[axis] != absent) result[array_axis_[axis]] = entries[axis];
  }
  return result;
}

Triple Frame::c_order_strides(const Triple& box) const {
  Shape strides = to_array_order(box);
  Index stride = 1;
  for (int axis = strides.rank() - 1; axis >= 0; --axis) stride *= std::exchange(strides[axis], stride);
  return from_array_order(strides, 0);
}

std::string Frame::entry_name(const std::string& list, std::size_t entries, int axis) const {
  return entries == 1 ? list : list + "[" + std::to_string(array_axis_[axis]) + "]";
}

void Frame::require_one_or_each(const std::string& list, std::size_t entries) const {
  if (entries <= 1 || entries == static_cast<std::size_t>(shape_.rank())) return;
  throw std::invalid_argument(list + " has " + std::to_string(entries) + " entries; give one, or one for each of the " +
                              std::to_string(shape_.rank()) + " axes");
}

FieldRows Frame::view(const Field& field, std::string_view name, const Shape& shape) const {
  if (field.is_constant()) return {field, {}};
  if (field.shape() != shape) {
    throw std::invalid_argument(std::string(name) + " has the shape " + to_string(field.shape()) +
                                "; give a scalar or an array of shape " + to_string(shape));
  }
  return {field, from_array_order(field.byte_strides(), 0)};
}

FieldRows Frame::view_side(const Field& field, std::string_view name, int axis) const {
  if (field.is_constant()) return {field, {}};
  const int across = array_axis_[axis];
  Shape layer = shape_;
  layer[across] = 1;
  if (field.shape() == layer) {
    Shape strides = field.byte_strides();
    strides[across] = 0;
    return {field, from_array_order(strides, 0)};
  }
  std::vector<Index> extents(shape_.begin(), shape_.end());
  extents.erase(extents.begin() + across);
  if (field.shape() != Shape(extents)) return view(field, name, extents.empty() ? layer : Shape(extents));
  std::vector<Index> strides(field.byte_strides().begin(), field.byte_strides().end());
  strides.insert(strides.begin() + across, 0);
  return {field, from_array_order(Shape(strides), 0)};
}

void Frame::refuse_first(const Triple& box, FunctionRef<bool(const Triple&)> is_bad, std::string_view name,
                         const FieldRows& values, std::string_view remedy) const {
  const Shape extents = to_array_order(box);
  Shape place = to_array_order({});
  for (Index remaining = extents.count(); remaining > 0; --remaining) {
    if (const Triple cell = from_array_order(place, 0); is_bad(cell)) {
      throw std::invalid_argument(std::string(name) + " is " + format_number(values.at(cell)) + " at " +
                                  to_string(place) + "; " + std::string(remedy));
    }
    for (int axis = place.rank() - 1; axis >= 0 && ++place[axis] == extents[axis]; --axis) place[axis] = 0;
  }
}

std::string format_number(double value, int digits) {
  std::ostringstream text;
  text.precision(digits);
  text << (std::isnan(value) ? std::abs(value) : value);  // NaN has no sign worth showing.
  return text.str();
}

}  // namespace multirung
