#include "grid/frame.hpp"

#include <algorithm>
#include <cmath>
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

}  // namespace

Frame::Frame(const Shape& shape) : shape_(shape) {
  if (shape.rank() == 0 || std::ranges::min(shape) < 1) {
    throw std::invalid_argument("shape is " + to_string(shape) + "; every axis needs at least one cell");
  }
  // Rows run along the last axis, as in the answer, unless another would waste far less.
  std::vector<int> axes(shape.rank());
  std::ranges::iota(axes, 0);
  const auto shorter = [&](int a, int b) { return shape[a] < shape[b]; };
  const int longest = *std::ranges::max_element(axes, shorter);
  int along = shape.rank() - 1;
  while (along > longest && shape[along] == 1) --along;
  if (padding_factor(shape[along]) > 1.6 * padding_factor(shape[longest])) along = longest;
  std::erase(axes, along);
  if (axes.size() == 2 && shape[axes[1]] >= 2 * shape[axes[0]]) std::swap(axes[0], axes[1]);
  std::ranges::copy(axes, array_axis_.begin());
  array_axis_[2] = along;
  partition_ = Partition(from_array_order(shape, 1));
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

Shape Frame::place_of(const Triple& cell) const {
  const Triple& start = partition_.start();
  return to_array_order({start[0] + cell[0], start[1] + cell[1], start[2] + cell[2]});
}

Triple Frame::c_order_strides(const Triple& box) const {
  Shape strides = to_array_order(box);
  Index stride = 1;
  for (int axis = strides.rank() - 1; axis >= 0; --axis) stride *= std::exchange(strides[axis], stride);
  return from_array_order(strides, 0);
}

bool Frame::is_in_c_order(const Triple& strides) const {
  const Triple wanted = c_order_strides();
  const auto agrees = [&](int axis) { return extents()[axis] == 1 || strides[axis] == wanted[axis]; };
  return agrees(0) && agrees(1) && agrees(2);
}

std::string Frame::entry_name(const std::string& list, std::size_t entries, int axis) const {
  return entries == 1 ? list : list + "[" + std::to_string(array_axis_[axis]) + "]";
}

void Frame::require_one_or_each(const std::string& list, std::size_t entries) const {
  if (entries <= 1 || std::cmp_equal(entries, shape_.rank())) return;
  throw std::invalid_argument(list + " has " + std::to_string(entries) + " entries; give one, or one for each of the " +
                              std::to_string(shape_.rank()) + " axes");
}

void Frame::require_shape(const Field& field, std::string_view name, const Shape& shape) {
  if (field.is_constant() || field.shape() == shape) return;
  throw std::invalid_argument(std::string(name) + " has the shape " + to_string(field.shape()) +
                              "; give a scalar or an array of shape " + to_string(shape));
}

FieldRows Frame::view(const Field& field, std::string_view name, const Shape& shape) const {
  require_shape(field, name, shape);
  return {field, field.is_constant() ? Triple{} : from_array_order(field.byte_strides(), 0)};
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
                                  to_string(place_of(cell)) + "; " + std::string(remedy));
    }
    for (int axis = place.rank() - 1; axis >= 0 && ++place[axis] == extents[axis]; --axis) place[axis] = 0;
  }
  partition_.ranks().check();
}

std::string format_number(double value, int digits) {
  std::ostringstream text;
  text.precision(digits);
  text << (std::isnan(value) ? std::abs(value) : value);  // NaN has no sign worth showing.
  return text.str();
}

}  // namespace multirung
