#include "derived/flux.hpp"

#include <algorithm>
#include <numeric>

#include "backend/held.hpp"
#include "derived/padded_values.hpp"
#include "grid/shared_clusters.hpp"

namespace multirung {
namespace {

/// The flows through the faces of a `Flux`, by the library's axes.
class Flows {
 public:
  Flows(const Flux& flux, Frame frame) : frame_(std::move(frame)) {
    const double volume = std::reduce(flux.spacing.begin(), flux.spacing.end(), 1.0, std::multiplies());
    for (int axis = 0; axis < 3; ++axis) {
      if (!frame_.has_axis(axis)) continue;
      const int own = frame_.array_axis(axis);
      const Triple& n = frame_.extents();
      across_[axis] = {flux.faces[own].data(), frame_.c_order_strides(with(n, axis, n[axis] + 1)),
                       volume / flux.spacing[own]};
    }
  }

  /// Along the axis, through the face before a cell.
  [[nodiscard]] double before(const Triple& cell, int axis) const {
    const Axis& own = across_[axis];
    return own.faces != nullptr ? own.area * own.faces[offset(cell, own.strides)] : 0;
  }

  [[nodiscard]] double out_of(const Triple& cell) const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += before(with(cell, axis, cell[axis] + 1), axis) - before(cell, axis);
    return sum;
  }

  [[nodiscard]] const Frame& frame() const { return frame_; }

 private:
  struct Axis {
    const double* faces = nullptr;
    Triple strides{};
    double area = 0;
  };

  Frame frame_;
  std::array<Axis, 3> across_;
};

std::vector<double> face_fluxes(const Medium& medium, int axis, const double* u) {
  const Triple box = with(medium.n, axis, medium.n[axis] + 1);
  const double h = medium.spacing[axis];
  const Index step = medium.box.stride[axis];
  std::vector<double> fluxes = tabulate(medium.frame, box, medium.team(), [&](Index k, Index j, double* row) {
    for (Index x = 0, at = medium.box.at({k, j, 0}); medium.extends[axis] && x < box[2]; ++x, ++at) {
      const bool touches_free = ((medium.kinds[at] | medium.kinds[at - step]) & free_cell) != 0;
      if (touches_free) row[x] = h * medium.conductance(axis, at) * (u[at - step] - u[at]);
    }
  });
  const Triple strides = medium.frame.c_order_strides(box);
  for (const Side& side : medium.sides) {
    if (side.axis != axis) continue;
    medium.for_each_beside(side, [&](const Triple& cell, Index at) {
      const double inflow = (side.drive == nullptr ? 0 : side.drive[at]) -
                            (side.conductance == nullptr ? 0 : side.conductance[at] * u[medium.box.at(cell)]);
      fluxes[offset(with(cell, axis, side.end * medium.n[axis]), strides)] = (side.end == 0 ? h : -h) * inflow;
    });
  }
  return fluxes;
}

bool comes_first(const Shape& a, const Shape& b) { return std::ranges::lexicographical_compare(a, b); }

struct RegionSum : FixedRegion {
  void operator+=(const RegionSum& part) {
    if (part.cells > 0 && (cells == 0 || comes_first(part.first_cell, first_cell))) first_cell = part.first_cell;
    cells += part.cells;
    outflow += part.outflow;
  }
};

std::vector<FixedRegion> fixed_regions(const Medium& medium, const Flows& flows) {
  const Runs runs = find_clusters(medium, Members::fixed);
  std::vector<RegionSum> sums;
  std::vector<Index> region_of(runs.size());
  for_each_cell(with(medium.n, 2, 1), [&, all = runs.view()](Triple cell) {
    for (const Run& run : all.of_row(all.row_of(cell))) {
      if (run.cluster == &run - all.all) {
        region_of[run.cluster] = std::ssize(sums);
        sums.emplace_back();
      }
      RegionSum& sum = sums[region_of[run.cluster]];
      sum += {{medium.frame.place_of(with(cell, 2, run.begin)), run.end - run.begin}};
      for (cell[2] = run.begin; cell[2] < run.end; ++cell[2]) sum.outflow += flows.out_of(cell);
    }
  });
  SharedClusters shared(medium, runs, Members::fixed);
  shared.renumber([&](Index cluster) { return region_of[cluster]; });
  shared.add_up(sums.data());
  for (const Index repeat : shared.repeats()) sums[repeat].cells = 0;
  std::erase_if(sums, [](const RegionSum& sum) { return sum.cells == 0; });
  auto regions = medium.team().ranks().unite(std::vector<FixedRegion>(sums.begin(), sums.end()));
  std::ranges::sort(regions, [&](const auto& a, const auto& b) { return comes_first(a.first_cell, b.first_cell); });
  return regions;
}

}  // namespace

Flux flux_of(const Medium& anywhere, const Field& u) {
  const Medium& medium = anywhere.on_host();
  const PaddedValues padded(medium, Held::on_host(u, anywhere.team()), "u");
  const Frame& frame = medium.frame;
  const auto rank = static_cast<std::size_t>(frame.shape().rank());
  Flux flux{frame.shape(),
            std::vector<double>(rank),
            std::vector<std::vector<double>>(rank),
            std::vector<std::array<double, 2>>(rank),
            {}};
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.has_axis(axis)) continue;
    flux.spacing[frame.array_axis(axis)] = medium.spacing[axis];
    flux.faces[frame.array_axis(axis)] = face_fluxes(medium, axis, padded.values.data());
  }
  const Flows flows(flux, frame);
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.has_axis(axis)) continue;
    Sums inflows{};
    for_each_cell(with(medium.n, axis, 1), [&](const Triple& cell) {
      if (medium.partition.is_outer({axis, 0})) inflows[0] += flows.before(cell, axis);
      if (medium.partition.is_outer({axis, 1})) inflows[1] -= flows.before(with(cell, axis, medium.n[axis]), axis);
    });
    inflows = medium.team().ranks().total(inflows);
    flux.sides[frame.array_axis(axis)] = {inflows[0], inflows[1]};
  }
  flux.regions = fixed_regions(medium, flows);
  return flux;
}

double Flux::out_of(const Field& mask) const {
  const Flows flows(*this, Frame(shape));
  const FieldRows rows = flows.frame().view(mask, "mask");
  const Triple& n = flows.frame().extents();
  std::vector<double> room(n[2]);
  double sum = 0;
  for_each_cell(with(n, 2, 1), [&](Triple cell) {
    for (const double* row = rows.read({cell, n[2], room.data()}); cell[2] < n[2]; ++cell[2]) {
      if (row[cell[2]] != 0) sum += flows.out_of(cell);
    }
  });
  return sum;
}

}  // namespace multirung
