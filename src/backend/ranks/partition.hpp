// How a grid is cut into the blocks of ranks, and what passes across the cuts.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "backend/cells.hpp"
#include "backend/memory.hpp"
#include "backend/ranks/ranks.hpp"

namespace multirung {

/// One of a block's six sides.
struct Face {
  /// Of the cells inside it, and of the ghosts outside.
  [[nodiscard]] MULTIRUNG_KERNEL Index layer(const Triple& n) const { return end * (n[axis] - 1); }
  [[nodiscard]] MULTIRUNG_KERNEL Index ghost_layer(const Triple& n) const { return end == 0 ? -1 : n[axis]; }

  int axis;
  int end;  ///< 0 is low, and 1 high.
};

/// A value for each cell that lies just across a cut.
template <class T>
struct Beyond {
  struct View {
    /// Whether one step from a cell, before (-1) or after (+1) it, leads out across a cut.
    [[nodiscard]] MULTIRUNG_KERNEL bool is_crossed(const Triple& cell, int axis, Index direction) const {
      return layers[2 * axis + (direction < 0 ? 0 : 1)] != nullptr && cell[axis] == (direction < 0 ? 0 : n[axis] - 1);
    }

    /// The value there, which those along its row follow.
    [[nodiscard]] MULTIRUNG_KERNEL T& at(const Triple& cell, int axis, Index direction) const {
      const Index place = axis == 2 ? cell[0] * n[1] + cell[1] : (axis == 0 ? cell[1] : cell[0]) * n[2] + cell[2];
      return layers[2 * axis + (direction < 0 ? 0 : 1)][place];
    }

    Triple n{};
    SmallArray<T*, 6> layers{};  ///< Null where there is no neighbour.
  };

  View view;
  Buffer<T> values;
};

class Partition {
 public:
  /// One rank has it all.
  explicit Partition(const Triple& n = {}) : n_(n), whole_(n), largest_(n) {}

  /// `cuts` has for each axis the start of each block, and the end of the last. `owners` has the blocks' ranks in C
  /// order.
  Partition(Ranks ranks, PerAxis<std::vector<Index>> cuts, std::vector<int> owners);

  /// With these axes of the whole grid periodic.
  [[nodiscard]] Partition wrapped(const AxisFlags& axes) const;
  /// Each block is halved by itself along the axes whose shift is 1, and keeps an odd cell.
  [[nodiscard]] Partition coarsened(const PerAxis<int>& shift) const;

  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  /// The extents of this rank's block, and of the largest along each axis.
  [[nodiscard]] const Triple& n() const { return n_; }
  [[nodiscard]] const Triple& largest() const { return largest_; }
  [[nodiscard]] const Triple& start() const { return start_; }
  [[nodiscard]] const Triple& whole() const { return whole_; }
  [[nodiscard]] Index whole_cells() const { return whole_[0] * whole_[1] * whole_[2]; }
  [[nodiscard]] const AxisFlags& wraps() const { return wraps_; }

  [[nodiscard]] AxisFlags cut() const { return {n_[0] < whole_[0], n_[1] < whole_[1], n_[2] < whole_[2]}; }
  /// The axes along which a block wraps round onto itself.
  [[nodiscard]] AxisFlags periodic() const;
  [[nodiscard]] bool is_outer(Face face) const;
  [[nodiscard]] bool has_neighbour(Face face) const {
    return cut()[face.axis] && (wraps_[face.axis] || !is_outer(face));
  }
  /// Whether the block before this one along an axis has an odd length there.
  [[nodiscard]] bool follows_odd_block(int axis) const;

  /// All ranks, in an order in which each eight are near each other, and each eight of those.
  [[nodiscard]] std::vector<int> ranks_by_place() const;

  /// Sends `count(axis)` values to each neighbour. `pack(face, to)` writes them, and `unpack(face, from)` reads those
  /// that came.
  template <class T, class Count, class Pack, class Unpack>
  void swap_layers(const Count& count, const Pack& pack, const Unpack& unpack) const {
    if (!ranks_.are_several()) return;
    swap_bytes([&](int axis) { return count(axis) * Index{sizeof(T)}; },
               [&](Face face, std::byte* to) { pack(face, reinterpret_cast<T*>(to)); },
               [&](Face face, const std::byte* from) { unpack(face, reinterpret_cast<const T*>(from)); });
  }

  /// Calls `visit(cell)` for the cells inside a face, in C order.
  template <class Visit>
  void for_each_inside(Face face, const Visit& visit) const {
    for_each_cell(with(n_, face.axis, 1), [&](const Triple& cell) { visit(with(cell, face.axis, face.layer(n_))); });
  }

  /// Calls `visit(face, cell)` for those inside each face that has a neighbour.
  template <class Visit>
  void for_each_on_rim(const Visit& visit) const {
    for (int side = 0; side < 6; ++side) {
      const Face face{side / 2, side % 2};
      if (has_neighbour(face)) for_each_inside(face, [&](const Triple& cell) { visit(face, cell); });
    }
  }

  /// Tells the neighbours `value(face, cell)` of the cells that touch them, and hears theirs.
  template <class T, class Value>
  void look_across(Beyond<T>& beyond, const Value& value) const {
    if (!ranks_.are_several()) return;
    if (beyond.view.n != n_) beyond = make_layers<T>();
    swap_layers<T>(
        [&](int axis) { return layer_size(axis); },
        [&](Face face, T* to) { for_each_inside(face, [&](const Triple& cell) { *to++ = value(face, cell); }); },
        [&](Face face, const T* from) {
          std::copy_n(from, layer_size(face.axis), beyond.view.layers[2 * face.axis + face.end]);
        });
  }

  /// Fills in the ghosts across the cuts. `place(cell)` is where a cell or a ghost lies in the array.
  template <class T, class Place>
  void fill_ghosts(T* array, const Place& place) const {
    swap_layers<T>(
        [&](int axis) { return layer_size(axis); },
        [&](Face face, T* to) { for_each_inside(face, [&](const Triple& cell) { *to++ = array[place(cell)]; }); },
        [&](Face face, const T* from) {
          for_each_inside(
              face, [&](const Triple& cell) { array[place(with(cell, face.axis, face.ghost_layer(n_)))] = *from++; });
        });
  }

 private:
  [[nodiscard]] Index layer_size(int axis) const { return n_[0] * n_[1] * n_[2] / n_[axis]; }
  [[nodiscard]] Triple blocks() const;
  [[nodiscard]] int neighbour(Face face) const;
  void measure();

  template <class T>
  [[nodiscard]] Beyond<T> make_layers() const {
    const auto size_of_side = [&](int side) { return has_neighbour({side / 2, side % 2}) ? layer_size(side / 2) : 0; };
    std::array<Index, 7> first{};
    for (int side = 0; side < 6; ++side) first[side + 1] = first[side] + size_of_side(side);
    Beyond<T> beyond{{n_}, Buffer<T>(first.back())};
    for (int side = 0; side < 6; ++side) {
      if (size_of_side(side) > 0) beyond.view.layers[side] = &beyond.values[first[side]];
    }
    return beyond;
  }

  void swap_bytes(FunctionRef<Index(int)> bytes, FunctionRef<void(Face, std::byte*)> pack,
                  FunctionRef<void(Face, const std::byte*)> unpack) const;

  Ranks ranks_;
  PerAxis<std::vector<Index>> cuts_{};
  std::shared_ptr<const std::vector<int>> owners_;
  Triple place_{};  ///< Among the blocks.
  Triple n_{};
  Triple start_{};
  Triple whole_{};
  Triple largest_{};
  AxisFlags wraps_{};
};

}  // namespace multirung
