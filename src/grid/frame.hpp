// The map from the caller's axes and arrays to the library's planes, rows and cells.
#pragma once

#include <array>
#include <multirung/field.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "backend/function_ref.hpp"
#include "backend/layout.hpp"
#include "backend/ranks/partition.hpp"
#include "grid/field_rows.hpp"

namespace multirung {

/// Orders the axes so that rows are long enough to fill vectors and there are planes enough to share among threads.
class Frame {
 public:
  static constexpr int absent = -1;

  /// Throws if the shape is empty.
  explicit Frame(const Shape& shape);
  /// Of one rank's block, with the axes in the order that suits the whole grid. All ranks must call it.
  Frame(const Shape& shape, const Block& block);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Triple& extents() const { return partition_.n(); }
  [[nodiscard]] const Partition& partition() const { return partition_; }
  [[nodiscard]] Shape whole() const { return to_array_order(partition_.whole()); }
  /// Of a cell in the whole grid, as the caller numbers them.
  [[nodiscard]] Shape place_of(const Triple& cell) const;
  /// The caller's number for one of the library's axes, or `absent`.
  [[nodiscard]] int array_axis(int axis) const { return array_axis_[axis]; }
  [[nodiscard]] bool has_axis(int axis) const { return array_axis_[axis] != absent; }
  /// `absent` axes get `otherwise`.
  [[nodiscard]] Triple from_array_order(const Shape& entries, Index otherwise) const;
  [[nodiscard]] Shape to_array_order(const Triple& entries) const;
  /// The strides, in elements, of a C-order array with these extents.
  [[nodiscard]] Triple c_order_strides(const Triple& box) const;
  [[nodiscard]] Triple c_order_strides() const { return c_order_strides(extents()); }
  [[nodiscard]] bool is_in_c_order(const Triple& strides) const;

  /// The entry for one of the library's axes, of a list that holds one for all axes or one for each.
  template <class T>
  [[nodiscard]] const T& entry(const std::vector<T>& list, int axis) const {
    return list[list.size() == 1 ? 0 : array_axis_[axis]];
  }
  /// "k" or "k[2]"
  [[nodiscard]] std::string entry_name(const std::string& list, std::size_t entries, int axis) const;
  void require_one_or_each(const std::string& list, std::size_t entries) const;

  /// Refuses, under `name`, anything but a constant or an array of the given shape.
  static void require_shape(const Field& field, std::string_view name, const Shape& shape);
  /// After that check.
  [[nodiscard]] FieldRows view(const Field& field, std::string_view name, const Shape& shape) const;
  [[nodiscard]] FieldRows view(const Field& field, std::string_view name) const { return view(field, name, shape_); }
  /// The same for values on a side of the grid, which repeat along the side's axis.
  [[nodiscard]] FieldRows view_side(const Field& field, std::string_view name, int axis) const;

  /// Throws for the first cell of a box, in array order, that `is_bad` holds of, and returns if no rank has one.
  /// Fast passes only note that something is wrong, and leave it to this to say where. It reads on the host.
  void refuse_first(const Triple& box, FunctionRef<bool(const Triple&)> is_bad, std::string_view name,
                    const FieldRows& values, std::string_view remedy) const;

 private:
  Shape shape_;
  std::array<int, 3> array_axis_{absent, absent, absent};
  Partition partition_;
};

/// A number as messages show it.
std::string format_number(double value, int digits = 6);

}  // namespace multirung
