#include "io/part.hpp"

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

Extents listed(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// A side's array lacks its axis, or has one entry along it.
Extents on_side(Extents entries, int rank, int axis, Index entry) {
  entries[axis] = entry;
  if (rank < std::ssize(entries)) entries.erase(entries.begin() + axis);
  return entries;
}

}  // namespace

Part Part::all_of(const Shape& grid) {
  Part part;
  part.set_grid(grid);
  return part;
}

void Part::set_grid(const Shape& whole) {
  if (whole_.rank() > 0 && whole != whole_) {
    refuse("its shape is {}, and the grid's is {}", multirung::to_string(whole), multirung::to_string(whole_));
  }
  constexpr Index small_grid = Index{1} << 20;
  whole_ = whole;
  box_ = {Shape(Extents(whole.rank())), whole};
  is_cut_ = is_shared() && (usable_ranks(whole, ranks_.size()) == ranks_.size() || whole.count() > small_grid);
  if (is_cut_) box_ = split(whole, ranks_.rank(), ranks_.size());
}

Window Part::window() const { return {listed(box_.start), listed(box_.shape)}; }

Crop Part::cells() {
  if (!is_shared()) return {};
  const auto choose = [this](const Extents& extents) {
    if (extents.empty() || std::ssize(extents) > Shape::max_rank) return Window::all_of(extents);
    set_grid(Shape(extents));
    return window();
  };
  return {choose, ranks_};
}

Crop Part::faces(int axis) const {
  if (!is_shared()) return {};
  const auto choose = [this, axis](const Extents& extents) {
    if (extents.empty() || (whole_.rank() > 0 && axis >= whole_.rank())) return Window::all_of(extents);
    if (whole_.rank() == 0) refuse("several ranks cannot tell the grid from its faces alone; add its 'shape'");
    Extents all = listed(whole_);
    Extents inner = all;
    ++all[axis];
    --inner[axis];
    if (extents != all && extents != inner) {
      refuse("its shape is {}, and the faces across axis {} have {}", to_string(extents), axis, to_string(all));
    }
    Window own = window();
    const Index left_out = extents == inner ? 1 : 0;
    const Index end = std::min(own.start[axis] + own.extents[axis] + 1 - left_out, extents[axis]);
    own.start[axis] = std::max<Index>(own.start[axis] - left_out, 0);
    own.extents[axis] = end - own.start[axis];
    return own;
  };
  return {choose, ranks_};
}

Crop Part::everything() const { return is_shared() ? Crop{Window::all_of, ranks_} : Crop{}; }

Extents Part::start_in_side(int rank, int axis) const { return on_side(listed(box_.start), rank, axis, 0); }

Field Part::of_side(const Field& values, int axis) const {
  const int rank = values.shape().rank();
  if (values.is_constant() || !is_cut_) return values;
  if (listed(values.shape()) != on_side(listed(whole_), rank, axis, 1)) {
    refuse("an array on a side of axis {} has the shape {}, and that side has {}", axis,
           multirung::to_string(values.shape()), to_string(on_side(listed(whole_), 0, axis, 1)));
  }
  const Extents start = start_in_side(rank, axis);
  const std::byte* first = values.data();
  for (int along = 0; along < rank; ++along) first += start[along] * values.byte_strides()[along];
  return {first, values.type(), Shape(on_side(listed(box_.shape), rank, axis, 1)), values.byte_strides()};
}

void Part::for_each_run(const std::function<void(Index, Index, Index)>& visit) const {
  if (!owns_box()) return;
  // The axes from `last` on lie within a run.
  int last = whole_.rank() - 1;
  Index count = box_.shape[last];
  while (last > 0 && box_.shape[last] == whole_[last]) count *= box_.shape[--last];
  for (Index run = 0; run * count < box_.shape.count(); ++run) {
    Index whole_place = 0;
    Index stride = 1;
    Index rest = run;
    for (int axis = whole_.rank() - 1; axis >= 0; stride *= whole_[axis--]) {
      whole_place += stride * (box_.start[axis] + (axis < last ? rest % box_.shape[axis] : 0));
      if (axis < last) rest /= box_.shape[axis];
    }
    visit(run * count, whole_place, count);
  }
}

void Part::on_first(const std::function<void()>& job) const {
  ranks_.together([&] {
    if (is_first()) job();
  });
}

}  // namespace multirung::io
