// The part of a grid that this process reads and writes: all of it, or one rank's block.
#pragma once

#include <functional>
#include <multirung/block.hpp>

#include "io/array.hpp"

namespace multirung::io {

class Part {
 public:
  /// Its grid is that of the first array of cells that is read.
  explicit Part(Communicator ranks = {}) : ranks_(std::move(ranks)) {}
  /// All of a grid.
  static Part all_of(const Shape& grid);

  /// Refuses another shape than it has had.
  void set_grid(const Shape& whole);

  [[nodiscard]] bool is_shared() const { return ranks_.size() > 1; }
  [[nodiscard]] bool is_first() const { return ranks_.rank() == 0; }
  [[nodiscard]] const Communicator& ranks() const { return ranks_; }
  [[nodiscard]] const Shape& whole() const { return whole_; }
  [[nodiscard]] const Box& box() const { return box_; }
  /// A grid that is too small to be cut is solved by each rank alone, and the first owns it.
  [[nodiscard]] Block block() const { return is_cut_ ? Block{ranks_, box_.start} : Block{}; }
  [[nodiscard]] bool owns_box() const { return is_cut_ || is_first(); }

  /// Of an array with a value for each cell.
  [[nodiscard]] Crop cells();
  /// Of one for the faces across an axis.
  [[nodiscard]] Crop faces(int axis) const;
  /// Of one of no grid, or that is cropped later.
  [[nodiscard]] Crop everything() const;

  /// A view of its part of the values on a side, and where in them that begins.
  [[nodiscard]] Field of_side(const Field& values, int axis) const;
  [[nodiscard]] Extents start_in_side(int rank, int axis) const;

  /// Calls `visit(place, whole_place, count)` for the stretches of owned cells that are consecutive in the whole grid.
  /// Places count in C order.
  void for_each_run(const std::function<void(Index, Index, Index)>& visit) const;

  /// Runs a job on the first rank, between two points that all ranks have reached.
  void on_first(const std::function<void()>& job) const;

 private:
  [[nodiscard]] Window window() const;

  Communicator ranks_;
  Shape whole_;
  Box box_;
  bool is_cut_ = false;
};

}  // namespace multirung::io
