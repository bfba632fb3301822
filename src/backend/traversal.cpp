#include "backend/traversal.hpp"

#include "backend/loops.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP void cover_rows(Span* spans, Index length, Index begin, Index end) {
  fill_values(spans + begin, end - begin, Span{{Range::covering(0, length)}});
}

/// Whether both halves of a row are 0 in `length` places from i on.
template <Index length, class T>
MULTIRUNG_KERNEL bool is_blank(const T* odd, const T* even, Index i) {
  std::uint64_t bits = 0;
  for (const T* half : {odd, even}) {
    SmallArray<std::uint64_t, length * sizeof(T) / 8> words;
    std::memcpy(&words, half + i, sizeof words);
    for (const std::uint64_t word : words) bits |= word;
  }
  return bits == 0;
}

/// Shrinks the span of the row that has these halves, and notes its gaps.
template <class T>
MULTIRUNG_KERNEL Span fitted(Span span, const T* odd, const T* even) {
  while (!span.empty() && is_blank<vector_width>(odd, even, span.begin)) span.begin += vector_width;
  while (!span.empty() && is_blank<vector_width>(odd, even, span.end - vector_width)) span.end -= vector_width;
  std::uint64_t occupied = 0;
  Index gaps = 0;
  for (Index i = span.begin; i < span.end; i += Stretch::grain) {
    const bool is_occupied = (i >= span.open.begin && i < span.open.end) || !is_blank<Stretch::grain>(odd, even, i);
    occupied |= static_cast<std::uint64_t>(is_occupied) << (i / Stretch::grain % 64);
    gaps += is_occupied ? 0 : Stretch::grain;
  }
  // Skipping has a cost of its own.
  span.occupied = 4 * gaps > span.end - span.begin ? occupied : Stretch::no_gaps;
  return span;
}

template <class T>
MULTIRUNG_KERNEL int count_marks(const T* from, Index length) {
  int count = 0;
  for (Index i = 0; i < length; ++i) count += from[i] != 0;
  return count;
}

template <class T>
MULTIRUNG_LOOP Sums narrow_rows(const Layout& layout, const T* marks, Span* spans, Index begin, Index end) {
  Index count = 0;
  for (Index row = begin; row < end; ++row) {
    const auto [even, odd] = layout.row(row / layout.n[1], row % layout.n[1]);
    const Span span = spans[row] = fitted(spans[row], marks + odd, marks + even);
    const Range open = span.open.empty() ? Range{span.end, span.end} : span.open;
    for (const T* half : {marks + odd, marks + even}) {
      count += count_marks(half + span.begin, open.begin - span.begin) + (open.end - open.begin) +
               count_marks(half + open.end, span.end - open.end);
    }
  }
  return {static_cast<double>(count)};
}

/// The cells are those of the first layer across the axis.
template <class T>
MULTIRUNG_LOOP void wrap_axis(const Layout& layout, T* field, int axis, const Segment& cells) {
  for (Index x = 0; x < cells.count; ++x) {
    const auto at = [&](Index place) { return layout.site(with(cells.cell(x), axis, place)).at; };
    field[at(-1)] = field[at(layout.n[axis] - 1)];
    field[at(layout.n[axis])] = field[at(0)];
  }
}

}  // namespace

Traversal::Traversal(const Partition& partition, const Team& team)
    : Traversal(partition, team,
                [&, &n = partition.n()](Span* spans) { over_range<cover_rows>(team, n[0] * n[1], 1, spans, n[2]); }) {}

Traversal::Traversal(const Partition& partition, const Team& team, FunctionRef<void(Span*)> write_spans)
    : partition_(partition),
      layout_(partition.n(), partition.periodic(), partition.cut(), partition.start()),
      team_(team),
      spans_(team.allocate<Span>(layout_.n[0] * layout_.n[1])) {
  write_spans(spans_.data());
  count_work();
}

template <class T>
Index Traversal::narrow(const T* marks) {
  const Sums marked = over_range<narrow_rows<T>>(team_, spans_.size(), layout_.n[2], layout_, marks, spans_.data());
  count_work();
  return static_cast<Index>(marked[0]);
}

template <class T>
void Traversal::wrap(T* field) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (layout_.periodic[axis]) over_cells<wrap_axis<T>>(team_, with(layout_.n, axis, 1), layout_, field, axis);
  }
  exchange(field);
}

template <class T>
void Traversal::exchange(T* field) const {
  // A run is half a row, or across a cut in the rows one cell.
  const auto length = [&](int axis) { return axis == 2 ? 1 : layout_.half; };
  const auto runs = [&](int axis) { return with(with(layout_.n, axis, 1), 2, axis == 2 ? 1 : 2); };
  const auto for_each_run = [&](int axis, Index layer, const auto& visit) {
    for_each_cell(runs(axis), [&](Triple cell) {
      cell[axis] = layer;
      visit(field + layout_.site(cell).at, length(axis));
    });
  };
  partition_.swap_layers<T>([&](int axis) { return runs(axis)[0] * runs(axis)[1] * runs(axis)[2] * length(axis); },
                            [&](Face face, T* to) {
                              for_each_run(face.axis, face.layer(layout_.n),
                                           [&](const T* run, Index count) { to = std::copy_n(run, count, to); });
                            },
                            [&](Face face, const T* from) {
                              for_each_run(face.axis, face.ghost_layer(layout_.n), [&](T* run, Index count) {
                                std::copy_n(std::exchange(from, from + count), count, run);
                              });
                            });
}

template Index Traversal::narrow(const std::uint8_t*);
template Index Traversal::narrow(const std::uint16_t*);
template Index Traversal::narrow(const float*);
template void Traversal::wrap(std::uint8_t*) const;
template void Traversal::wrap(std::uint16_t*) const;
template void Traversal::wrap(float*) const;
template void Traversal::exchange(float*) const;

}  // namespace multirung
