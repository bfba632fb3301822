#include "backend/traversal.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

namespace multirung {

class Traversal::Pass {
 public:
  Pass(const Traversal& traversal, const Chain& chain, FunctionRef<Sums(const Tile&)> kernel)
      : traversal_(traversal),
        layout_(traversal.layout_),
        chain_(chain),
        kernel_(kernel),
        depth_(chain.lag(chain.stages - 1)),
        thinnest_slab_(std::max<Index>(2 * depth_ + 1, 1)),
        slabs_(static_cast<int>(std::clamp<Index>(layout_.n[0] / thinnest_slab_, 1,
                                                  traversal.team_.parts_for(traversal.work_before_.back())))) {
    // The planes of a strip that the stages are at should stay in the second-level cache. A periodic axis has no
    // first row for strips to start from.
    constexpr Index cells_in_strip = 4096;
    constexpr Index fewest_rows = 12;
    const Index rows = std::max(fewest_rows, cells_in_strip / layout_.pitch);
    strips_ = layout_.periodic[1] || depth_ == 0 ? 1 : std::max<Index>(1, layout_.n[1] / rows);
  }

  void run() const {
    Team::run(slabs_, [&](int slab) { sweep_slab(slab); });
    if (slabs_ > 1 || layout_.periodic[0]) Team::run(depth_ > 0 ? slabs_ : 1, [&](int slab) { close_seam(slab); });
  }

 private:
  /// The first plane of a slab. Slabs hold equal work, as far as their least thickness allows.
  [[nodiscard]] Index start_of(int slab) const {
    if (slab == slabs_) return layout_.n[0];
    const auto& work = traversal_.work_before_;
    Index start = 0;
    for (int cut = 1; cut <= slab; ++cut) {
      const Index even = std::lower_bound(work.begin(), work.end(), work.back() * cut / slabs_) - work.begin();
      start = std::clamp(even, start + thinnest_slab_, layout_.n[0] - (slabs_ - cut) * thinnest_slab_);
    }
    return start;
  }

  void sweep_slab(int slab) const {
    const Index begin = start_of(slab);
    const Index end = start_of(slab + 1);
    const bool seam_before = slab > 0 || layout_.periodic[0];
    const bool seam_after = slab + 1 < slabs_ || layout_.periodic[0];
    for (Index strip = 0; strip < strips_; ++strip) {
      for (Index front = begin; front < end + depth_; ++front) {
        for (int stage = 0; stage < chain_.stages; ++stage) {
          const Index lag = chain_.lag(stage);
          const Index k = front - lag;
          if (k >= begin + (seam_before ? lag : 0) && k < end - (seam_after ? lag : 0)) visit(stage, k, strip, slab);
        }
      }
    }
  }

  void close_seam(int slab) const {
    if (slab == 0 && !layout_.periodic[0]) return;
    const Index seam = start_of(slab);
    const Index planes = layout_.n[0];
    for (int stage = 0; stage < chain_.stages; ++stage) {
      const Index count = std::min(2 * chain_.lag(stage), planes);
      for (Index k = seam - count / 2; k < seam - count / 2 + count; ++k) {
        for (Index strip = 0; strip < strips_; ++strip) visit(stage, (k + planes) % planes, strip, slab);
      }
      if (slab == 0 && chain_.field != nullptr) layout_.wrap_planes(chain_.field);
    }
  }

  void visit(int stage, Index k, Index strip, int thread) const {
    const Index rows = layout_.n[1];
    const auto cut = [&](Index s) { return s == 0 ? 0 : s == strips_ ? rows : rows * s / strips_ - chain_.lag(stage); };
    const Tile tile{stage, k, std::max<Index>(cut(strip), 0), cut(strip + 1), &traversal_.spans_[k * rows], thread};
    traversal_.plane_sums_[k] += kernel_(tile);
    if (chain_.field != nullptr && layout_.wraps()) layout_.wrap_rows(chain_.field, k, tile.first, tile.last);
  }

  const Traversal& traversal_;
  const Layout& layout_;
  Chain chain_;
  FunctionRef<Sums(const Tile&)> kernel_;
  Index depth_;
  Index thinnest_slab_;
  int slabs_;
  Index strips_;
};

Traversal::Traversal(const Layout& layout, const Team& team)
    : layout_(layout),
      team_(team),
      spans_(layout.n[0] * layout.n[1], Span{{Range::covering(0, layout.n[2])}}),
      work_before_(layout.n[0] + 1),
      plane_sums_(layout.n[0]) {
  count_work();
}

void Traversal::count_work() {
  for (Index k = 0; k < layout_.n[0]; ++k) {
    Index work = work_before_[k];
    for (Index j = 0; j < layout_.n[1]; ++j) work += 2 * Index{span(k, j).end - span(k, j).begin};
    work_before_[k + 1] = work;
  }
}

namespace {

template <class T>
int count_marks(const T* from, Index length) {
  int count = 0;
  for (Index i = 0; i < length; ++i) count += from[i] != 0;
  return count;
}

/// Shrinks the span of the row that has these halves, and notes its gaps.
template <class T>
void fit(Span& span, const T* odd, const T* even) {
  const auto empty = [&](Index i, Index length) {
    constexpr std::array<std::byte, vector_width * sizeof(T)> none{};
    return std::memcmp(std::as_bytes(std::span(odd + i, length)).data(), none.data(), length * sizeof(T)) == 0 &&
           std::memcmp(std::as_bytes(std::span(even + i, length)).data(), none.data(), length * sizeof(T)) == 0;
  };
  while (span.begin < span.end && empty(span.begin, vector_width)) span.begin += vector_width;
  while (span.begin < span.end && empty(span.end - vector_width, vector_width)) span.end -= vector_width;
  std::uint64_t occupied = 0;
  Index gaps = 0;
  for (Index i = span.begin; i < span.end; i += Stretch::grain) {
    const bool is_occupied = (i >= span.open.begin && i < span.open.end) || !empty(i, Stretch::grain);
    occupied |= static_cast<std::uint64_t>(is_occupied) << (i / Stretch::grain % 64);
    gaps += is_occupied ? 0 : Stretch::grain;
  }
  // Skipping has a cost of its own.
  span.occupied = 4 * gaps > span.end - span.begin ? occupied : Stretch::no_gaps;
}

}  // namespace

template <class T>
Index Traversal::narrow(const T* marks) {
  std::atomic<Index> marked = 0;
  team_.share(layout_.n[0] * layout_.n[1], layout_.n[2], [&](Index begin, Index end) {
    Index count = 0;
    for (Index row = begin; row < end; ++row) {
      const T* odd = marks + layout_.row(row / layout_.n[1], row % layout_.n[1]);
      Span& span = spans_[row];
      fit(span, odd, odd + layout_.half);
      const Range open = span.open.empty() ? Range{span.end, span.end} : span.open;
      for (const T* half : {odd, odd + layout_.half}) {
        count += count_marks(half + span.begin, open.begin - span.begin) + (open.end - open.begin) +
                 count_marks(half + open.end, span.end - open.end);
      }
    }
    marked += count;
  });
  count_work();
  return marked;
}

template Index Traversal::narrow(const std::uint8_t*);
template Index Traversal::narrow(const std::uint16_t*);
template Index Traversal::narrow(const float*);

void Traversal::narrow_to(FunctionRef<Range(Index)> range_of_row) {
  for (Index row = 0; row < std::ssize(spans_); ++row) spans_[row] = {{range_of_row(row)}};
  count_work();
}

Sums Traversal::run(const Chain& chain, FunctionRef<Sums(const Tile&)> kernel) const {
  std::fill(plane_sums_.begin(), plane_sums_.end(), Sums{});
  Pass(*this, chain, kernel).run();
  Sums sums{};
  for (const Sums& part : plane_sums_) sums += part;
  return sums;
}

}  // namespace multirung
