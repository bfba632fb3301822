// The order in which the CPU runs a chain.
#include <algorithm>

#include "backend/traversal.hpp"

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
                                                  traversal.team_.parts_for(traversal.work_before_.back())))),
        room_length_(2 * (layout_.half + vector_width)) {
    if (chain.has_rooms) rooms_ = traversal.team_.allocate<double>(slabs_ * Tile::most_rooms * room_length_);
    // The planes of a strip that the stages are at should stay in the cache. But the processor fetches ahead only in
    // long runs, which matters the more, the more stages there are. A periodic axis has no first row to start from.
    const Index cells_in_strip = Index{2048} * chain.stages;
    constexpr Index fewest_rows = 12;
    const Index rows = std::max(fewest_rows, cells_in_strip / (2 * layout_.pitch));
    strips_ = layout_.periodic[1] || depth_ == 0 ? 1 : std::max<Index>(1, layout_.n[1] / rows);
    for (int side = 0; side < 4; ++side)
      has_neighbour_[side] = traversal.partition_.has_neighbour({side / 2, side % 2});
  }

  void run() const {
    Team::run(slabs_, [&](int slab) { sweep_slab(slab); });
    if (slabs_ > 1 || layout_.periodic[0]) Team::run(depth_ > 0 ? slabs_ : 1, [&](int slab) { close_seam(slab); });
    if (!layout_.is_cut()) return;
    for (int stage = 1; stage < chain_.stages; ++stage) {
      exchange();
      finish_rim(stage);
    }
    if (!chain_.ends_by_reading) exchange();
  }

 private:
  struct Interval {
    Index begin;
    Index end;
  };

  /// The planes or the rows that a stage can run on before it hears from other ranks. A cut in the rows leaves none,
  /// since a kernel takes whole rows.
  [[nodiscard]] Interval core(int axis, int stage) const {
    const Index lag = chain_.lag(stage);
    if (layout_.cut[2] && lag > 0) return {0, 0};
    const Index begin = has_neighbour_[2 * axis] ? std::min(lag, layout_.n[axis]) : 0;
    return {begin, std::max(begin, layout_.n[axis] - (has_neighbour_[2 * axis + 1] ? lag : 0))};
  }

  void exchange() const {
    if (chain_.field != nullptr) traversal_.exchange(chain_.field);
    if (chain_.exchange != nullptr) (*chain_.exchange)();
  }

  void finish_rim(int stage) const {
    const Interval planes = core(0, stage);
    const Interval rows = core(1, stage);
    const Index skipped = layout_.cut[1] ? 0 : planes.end - planes.begin;
    const Index count = layout_.n[0] - skipped;
    Team::run(slabs_, [&](int thread) {
      for (Index item = count * thread / slabs_; item < count * (thread + 1) / slabs_; ++item) {
        const Index k = item < planes.begin ? item : item + skipped;
        const bool has_core = k >= planes.begin && k < planes.end;
        visit_rows(stage, k, {0, has_core ? rows.begin : layout_.n[1]}, thread);
        if (has_core) visit_rows(stage, k, {rows.end, layout_.n[1]}, thread);
      }
    });
    if (chain_.field != nullptr) layout_.wrap_planes(chain_.field);
  }

  /// The first plane of a slab. Slabs hold equal work, as far as their least thickness allows.
  [[nodiscard]] Index start_of(int slab) const {
    if (slab == slabs_) return layout_.n[0];
    const auto& work = traversal_.work_before_;
    Index start = 0;
    for (int cut = 1; cut <= slab; ++cut) {
      const Index even = std::ranges::lower_bound(work, work.back() * cut / slabs_) - work.begin();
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
    if (!layout_.is_cut()) return visit_rows(stage, k, {std::max<Index>(cut(strip), 0), cut(strip + 1)}, thread);
    if (const Interval planes = core(0, stage); k < planes.begin || k >= planes.end) return;
    const Interval own = core(1, stage);
    visit_rows(stage, k, {std::max(cut(strip), own.begin), std::min(cut(strip + 1), own.end)}, thread);
  }

  void visit_rows(int stage, Index k, Interval rows, int thread) const {
    if (rows.begin >= rows.end) return;
    Tile tile{stage, k, rows.begin, rows.end, &traversal_.spans_[k * layout_.n[1]]};
    for (int room = 0; chain_.has_rooms && room < Tile::most_rooms; ++room) {
      tile.rooms[room] = &rooms_[(thread * Tile::most_rooms + room) * room_length_ + vector_width];
    }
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
  Index room_length_;
  Buffer<double> rooms_;
  Index strips_;
  std::array<bool, 4> has_neighbour_{};
};

void Traversal::count_work() {
  if (team_.device() != nullptr) return;
  work_before_.resize(layout_.n[0] + 1);
  plane_sums_.resize(layout_.n[0]);
  for (Index k = 0; k < layout_.n[0]; ++k) {
    Index work = work_before_[k];
    for (const Span& span : spans_.values().subspan(k * layout_.n[1], layout_.n[1]))
      work += 2 * Index{span.end - span.begin};
    work_before_[k + 1] = work;
  }
}

Sums Traversal::run(const Chain& chain, FunctionRef<Sums(const Tile&)> kernel) const {
  std::ranges::fill(plane_sums_, Sums{});
  Pass(*this, chain, kernel).run();
  Sums sums{};
  for (const Sums& part : plane_sums_) sums += part;
  return sums;
}

}  // namespace multirung
