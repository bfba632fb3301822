#include "grid/medium.hpp"

#include <algorithm>

#include "backend/loops.hpp"
#include "grid/medium_reader.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP Sums count_free_cells(const std::uint8_t* kinds, const PaddedBox& box, const Segment& cells) {
  const std::uint8_t* first = kinds + box.at(cells.first);
  int count = 0;
  for (Index x = 0; x < cells.count; ++x) count += first[x] & free_cell;
  return {static_cast<double>(count)};
}

/// The cells are those of the first layer across an axis.
template <class T>
MULTIRUNG_LOOP void wrap_layer(T* array, const PaddedBox& box, Index step, Index period, const Segment& cells) {
  T* first = array + box.at(cells.first);
  for (Index x = 0; x < cells.count; ++x) {
    first[x - step] = first[x + period - step];
    first[x + period] = first[x];
  }
}

/// Makes a pointer into one array point to the same place in its copy.
void follow(const double*& pointer, const Buffer<double>& array, const Buffer<double>& copy) {
  if (pointer != nullptr) pointer = copy.data() + (pointer - array.data());
}

}  // namespace

PaddedBox::PaddedBox(const Triple& extents, const Triple& whole) : stride{0, 0, 1}, size(extents[2] + 2) {
  for (int axis : {1, 0}) {
    if (whole[axis] == 1) continue;
    stride[axis] = size;
    origin += size;
    size *= extents[axis] + 2;
  }
  size += 4 * vector_width;  // The last vector of a row reads on past its end.
}

Medium::Medium(const Problem& problem, const Frame& problem_frame, Team team)
    : MediumFacts(problem_frame), team_(std::move(team)) {
  MediumReader(*this, problem).read();
  on_host_.reset();
}

double Medium::bytes_per_cell(const Problem& problem) {
  const auto varies = [](const Field& field) { return !field.is_constant(); };
  const bool k_varies = std::ranges::any_of(problem.k, varies);
  const std::size_t arrays = (k_varies ? problem.k.size() : 0) + problem.faces.size() + (varies(problem.c) ? 1 : 0);
  constexpr double variable_stencil = 18;
  return static_cast<double>(1 + sizeof(double) * arrays) + (k_varies || !problem.faces.empty() ? variable_stencil : 0);
}

const Medium& Medium::on_host(Detail detail) const {
  if (team_.device() == nullptr) return *this;
  if (!on_host_) {
    Medium copy(*this, team_.host());
    copy.kinds = (copy.kinds_ = team_.copy_to_host(kinds_)).data();
    copy.c = (copy.c_ = team_.copy_to_host(c_)).data();
    copy.k_of = {};
    for (int index = 0; index < sides.count; ++index) {
      copy.side_arrays_[index] = team_.copy_to_host(side_arrays_[index]);
      for (const Side::Values values :
           {&Side::conductance, &Side::drive, &Side::conductance_slope, &Side::drive_slope}) {
        follow(copy.sides.items[index].*values, side_arrays_[index], copy.side_arrays_[index]);
      }
    }
    on_host_ = std::make_unique<Medium>(std::move(copy));
  }
  for (auto& copies = on_host_->k_arrays_; detail == Detail::whole && copies.size() < k_arrays_.size();) {
    const Buffer<double>& array = k_arrays_[copies.size()];
    copies.push_back(team_.copy_to_host(array));
    for (int axis = 0; axis < 3; ++axis) {
      if (k_of[axis] == array.data()) on_host_->k_of[axis] = copies.back().data();
    }
  }
  return *on_host_;
}

Index Medium::count_free() const { return static_cast<Index>(over_cells<count_free_cells>(team_, n, kinds, box)[0]); }

std::vector<std::uint8_t> Medium::free_mask() const {
  const Triple strides = frame.c_order_strides();
  std::vector<std::uint8_t> mask(frame.shape().count());
  for_each_cell(n, [&](const Triple& cell) { mask[offset(cell, strides)] = kind(cell) == free_cell ? 1 : 0; });
  return mask;
}

void Medium::notice_new_void() {
  on_host_.reset();
  has_void = true;
  wrap(kinds);
}

void Medium::set_sides(OwnedSides owned) {
  on_host_.reset();
  sides = owned.list;
  side_arrays_ = std::move(owned.arrays);
}

template <class T>
void Medium::wrap(T* array) const {
  for (int axis = 0; axis < 3; ++axis) {
    const Index step = box.stride[axis];
    if (periodic[axis]) over_cells<wrap_layer<T>>(team_, with(n, axis, 1), array, box, step, n[axis] * step);
  }
  partition.fill_ghosts(array, [&](const Triple& cell) { return box.at(cell); });
}

template void Medium::wrap(std::uint8_t*) const;
template void Medium::wrap(double*) const;

}  // namespace multirung
